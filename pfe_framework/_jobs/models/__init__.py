"""Fitted models, as integers that a scheme can score; and the encoders of their inputs."""

from ..._core.registry.hooks import DemoPlugin, FormatPlugin, hookimpl

PFE_INTERFACE = 1
FORMAT = "pfe.model"


def _hint(kind: str) -> str:
    if kind == "encoder":
        return "an encoder goes after --encoder, in pfe encrypt"
    return "a model goes after the master key in pfe keygen, or after --model"


@hookimpl
def pfe_register_formats() -> list[FormatPlugin]:
    commands = f"{__name__}.commands.files:ModelFiles"
    return [FormatPlugin(FORMAT, f"{__name__}.files:ModelFormat", _hint, models=commands)]


@hookimpl
def pfe_register_demos() -> list[DemoPlugin]:
    return [DemoPlugin("digits", f"{__name__}.commands.demo:classify_digits", is_default=True)]

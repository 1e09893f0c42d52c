"""A build backend (PEP 517) that copies a source distribution's metadata, and runs nothing."""

import shutil
import sys
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object) -> str:
    folder = Path(metadata_directory, "ckzg.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name


__legacy__ = sys.modules[__name__]  # what pip asks for, if a project names no backend

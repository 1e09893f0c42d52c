"""`pfe trustees`."""

import typer

from . import approving, setting_up
from .status import status

app = typer.Typer(
    no_args_is_help=True,
    help="""Score rows with no master key, which trustees hold together.

\b
1. each trustee  pfe trustees join --name ann -o secret.pfe \\
                   --card card-ann.pfe
2. anyone        pfe trustees charter card-*.pfe --encoder encoder.pfe \\
                   -o charter.pfe
3. each trustee  pfe trustees deal secret.pfe charter.pfe -o deal-ann.pfe
4. each trustee  pfe trustees finish secret.pfe deal-*.pfe -o share.pfe \\
                   --committee committee.pfe
5. each owner    pfe trustees public committee.pfe -o public.pfe \\
                   --encoder encoder.pfe; then pfe encrypt
6. analyst       pfe trustees request committee.pfe model.pfe -o request.pfe
7. each trustee  pfe trustees approve share.pfe request.pfe --sample own.csv \\
                   -o approval-ann.pfe
8. analyst       pfe trustees combine request.pfe approval-*.pfe -o keys.pfe;
                   then pfe decrypt

At any time, pfe trustees status FOLDER says who still owes what.""",
)

for _command in (
    setting_up.join,
    setting_up.charter,
    setting_up.deal,
    setting_up.fingerprint,
    setting_up.finish,
    setting_up.public,
    approving.request,
    approving.read,
    approving.approve,
    approving.combine,
    status,
    approving.history,
    approving.enrol,
):
    app.command()(_command)

"""asd tokens"""

from typing import Annotated

import typer

from asd_core.cli.output import remark


def command(
    add: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make a token, and print it this once.")
    ] = None,
    revoke: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Shut this token out, at once.")
    ] = None,
) -> None:
    """List, make and revoke the tokens that asd serve lets in."""
    from asd_core.service.tokens import Tokens
    from asd_core.workspace.workspace import Workspace

    tokens = Tokens(Workspace().catalogue)
    if revoke is not None:
        tokens.revoke(revoke)
    if add is not None:
        print(tokens.add(add))
        remark("Copy it now: it cannot be shown again.")
        return
    for token in tokens.all():
        revoked = f", revoked {token.revoked:%Y-%m-%d}" if token.revoked else ""
        print(f"{token.id}  {token.name}  (made {token.created:%Y-%m-%d}{revoked})")
    if not tokens.all():
        remark("There are no tokens. Make one with --add NAME.")

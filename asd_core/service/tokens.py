"""Who may use the service. The workspace keeps a token's digest, never the token."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from asd_core.errors import AsdError
from asd_core.workspace.catalogue import Catalogue, as_time, now

VARIABLE = "ASD_TOKEN"
_LONGEST_NAME = 120


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    created: datetime
    revoked: datetime | None


class Tokens:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._adopted = ""

    def all(self) -> list[Token]:
        rows = self._catalogue.rows("SELECT id, name, created, revoked FROM tokens ORDER BY id")
        return [Token(r[0], r[1], datetime.fromisoformat(r[2]), as_time(r[3])) for r in rows]

    def add(self, name: str) -> str:
        """Gives the token, which cannot be had again."""
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise AsdError(f"Say who the token is for, in 1 to {_LONGEST_NAME} characters.")
        secret = f"asd_{secrets.token_urlsafe(32)}"
        self._catalogue.insert("tokens", name=name, digest=_digest(secret), created=now())
        return secret

    def adopt(self, secret: str) -> None:
        """Lets the environment's token in, for as long as this object lives."""
        if not (secret.isascii() and secret.isprintable()) or " " in secret:
            raise AsdError(f"{VARIABLE} may hold only ASCII letters, digits and punctuation.")
        self._adopted = _digest(secret)
        self._catalogue.rows(
            "INSERT OR IGNORE INTO tokens (name, digest, created, adopted) VALUES (?, ?, ?, 1)",
            *(VARIABLE, self._adopted, now()),
        )
        if self.holder(secret) is None:
            raise AsdError(f"The token in {VARIABLE} has been revoked. Set another, or unset it.")

    def holder(self, secret: str) -> int | None:
        """The token's id, if it is good."""
        return self._catalogue.value(
            """SELECT id FROM tokens WHERE digest = ? AND revoked IS NULL
            AND (NOT adopted OR digest = ?)""",
            *(_digest(secret), self._adopted),
        )

    def admit_anyone(self) -> bool:
        statement = "SELECT 1 FROM tokens WHERE revoked IS NULL AND (NOT adopted OR digest = ?)"
        return bool(self._catalogue.value(statement, self._adopted))

    def revoke(self, token_id: int) -> None:
        """From the next request on, in every running service."""
        if token_id not in (token.id for token in self.all()):
            raise AsdError(f"There is no token {token_id}. `asd tokens` lists them.")
        statement = "UPDATE tokens SET revoked = ifnull(revoked, ?) WHERE id = ?"
        self._catalogue.rows(statement, now(), token_id)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

"""A certificate for this computer's addresses, from an authority that is made to sign only that.

The authority's key is never saved. So a phone that trusts it can be fooled about no other site,
even by someone who steals the workspace.
"""

import hashlib
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asd_core.atomic import write_atomically
from asd_core.service.phone.pairing import folder
from asd_core.workspace.workspace import Workspace

_LIFE = timedelta(days=800)
"""Apple's phones refuse more than 825 days."""
_RENEWED_WITH = timedelta(days=60)


def authority_file(workspace: Workspace) -> Path:
    return folder(workspace) / "authority.crt"


def fingerprint(workspace: Workspace) -> str | None:
    """The authority's SHA-256, as a phone shows it."""
    path = authority_file(workspace)
    if not path.exists():
        return None
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(path.read_text())).digest().hex(" ").upper()


def ensure(workspace: Workspace, hosts: list[str]) -> tuple[Path, bool]:
    """The file with the key and the certificate, and whether phones must trust it anew."""
    import trustme

    path, now = folder(workspace) / "server.pem", datetime.now(UTC)
    named, ends = _terms(path) if path.exists() else (set(), now)
    if named >= set(hosts) and ends - now > _RENEWED_WITH and authority_file(workspace).exists():
        return path, False
    authority = trustme.CA(
        organization_name="ASD Workbench", organization_unit_name=f"Made {now:%Y-%m-%d %H:%M}"
    )
    # Earlier addresses stay, for a laptop that moves between networks. Phones' clocks may lag.
    issued = authority.issue_cert(
        *sorted(named | set(hosts)),
        common_name="ASD Workbench",
        organization_name="ASD Workbench",
        organization_unit_name="Phone page",
        not_before=now - timedelta(days=1),
        not_after=now + _LIFE,
    )
    write_atomically(authority_file(workspace), authority.cert_pem.bytes())
    write_atomically(path, issued.private_key_and_cert_chain_pem.bytes())
    path.chmod(0o600)
    return path, True


def _terms(path: Path) -> tuple[set[str], datetime]:
    from cryptography import x509

    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return {str(name.value) for name in names}, certificate.not_valid_after_utc

"""Reads the accounts of many transcripts, and caches each until its file changes."""

import os
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from ..reader.checkpoint import FileStamp
from ..reader.pool import OnProgress, map_files
from ..reader.source import UnreadableError
from ..store.cache import Cache
from .account import Account
from .prices import price_list_version


class _FolderAccounts(Struct):
    """The cached accounts of one folder. One file for each transcript would take longer to open than to decode."""

    prices: str  # The version of the price list.
    by_name: dict[str, Raw] = {}


_ACCOUNTS = Cache("usage", _FolderAccounts)
_decode_account = msgspec.msgpack.Decoder(Account).decode


def read_accounts(
    stamps: dict[Path, FileStamp], on_progress: OnProgress, *, saving: bool, parallel: bool
) -> tuple[dict[Path, Account], list[UnreadableError]]:
    """Return the account of each readable transcript, and an error for each of the others."""
    places = {path: os.path.split(path) for path in stamps}
    cached = {folder: _load(folder, saving) for folder in {folder for folder, _ in places.values()}}
    accounts = {}
    for path, (folder, name) in places.items():
        if (encoded := cached[folder].get(name)) and (account := _decode_account(encoded)).stamp == stamps[path]:
            accounts[path] = account
    missing = [path for path in stamps if path not in accounts]
    if not missing:
        return accounts, []
    from .accounting import read_encoded_account  # The analysis is slow to import.

    errors = []
    results = map_files(partial(read_encoded_account, saving), missing, on_progress, parallel=parallel)
    for path, result in zip(missing, results, strict=True):
        if isinstance(result, str):
            errors.append(UnreadableError(path, result))
        else:
            folder, name = places[path]
            cached[folder][name] = Raw(result)
            accounts[path] = _decode_account(result)
    for folder in {places[path][0] for path in missing} if saving else ():
        _save(Path(folder), cached[folder])
    return accounts, errors


def _load(folder: str, saving: bool) -> dict[str, Raw]:
    saved = _ACCOUNTS.load(Path(folder)) if saving else None
    return saved.by_name if saved and saved.prices == price_list_version() else {}


def _save(folder: Path, by_name: dict[str, Raw]) -> None:
    existing = {name: encoded for name, encoded in by_name.items() if os.path.lexists(folder / name)}
    _ACCOUNTS.save(folder, _FolderAccounts(price_list_version(), existing))

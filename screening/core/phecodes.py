"""ICD codes to HPO terms, through the phecode maps of McArthur et al. (2023), github.com/emcarthur/phecode-HPO-map."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from common.errors import DomainError, FileFormatError
from common.files.archives import CorruptArchiveError, read_archive, write_archive
from common.files.input_files import InputFile
from common.files.tables import find_table, read_grid
from common.files.versions import DEFAULT_VERSION, VERSION_KEY, check_format_version
from ontology.core.identifiers import parse_term_id

# The source maps are not stored, so `read_phecode_archive` must read every earlier version.
FORMAT_VERSION = 1
HEADINGS = {
    "phecode": ["phecode1.2_code", "phecodeX_code", "phecode_code"],
    "ICD": ["icd_code", "icd10cm", "icd9"],
    "hpo_code": ["hpo_id"],
}


def read_phecode_maps(input_files: Sequence[InputFile]) -> dict[str, list[str]]:
    """Return the ICD codes of each HPO term. `input_files` map ICD to phecode and phecode to HPO, in any order."""
    icd_codes_by_phecode: dict[str, set[str]] = defaultdict(set)
    phecodes_by_term: dict[str, set[str]] = defaultdict(set)
    for input_file in input_files:
        for phecode, icd_code, term_id in _read_mappings(input_file):
            if icd_code:
                icd_codes_by_phecode[phecode].add(icd_code)
            if term_id:
                phecodes_by_term[term_id].add(phecode)
    icd_codes_by_term = {}
    for term_id, phecodes in phecodes_by_term.items():
        icd_codes = {icd_code for phecode in phecodes for icd_code in icd_codes_by_phecode[phecode]}
        if icd_codes:
            icd_codes_by_term[term_id] = sorted(icd_codes)
    if not icd_codes_by_term:
        raise DomainError("These files link no ICD code to a term. Give both maps: ICD to phecode, and phecode to HPO.")
    return icd_codes_by_term


def write_phecode_archive(path: Path, icd_codes_by_term: dict[str, list[str]]) -> None:
    write_archive(path, **{VERSION_KEY: FORMAT_VERSION, "codes": icd_codes_by_term})


def read_phecode_archive(path: Path) -> dict[str, list[str]]:
    """Return the ICD codes of each HPO term from the archive at `path`."""
    members = read_archive(path)
    check_format_version(path, members.get(VERSION_KEY, DEFAULT_VERSION), FORMAT_VERSION)
    if "codes" not in members:
        raise CorruptArchiveError(f"{path} has no member 'codes'")
    return members["codes"]


def _read_mappings(input_file: InputFile) -> Iterator[tuple[str, str, str | None]]:
    """Yield the phecode, ICD code and term id of each row that has a phecode. The last two may be missing."""
    table = find_table(read_grid(input_file), HEADINGS, required_columns=["phecode"])
    if len(table.columns) == 1:
        raise FileFormatError(input_file.name, "no column is headed “ICD” or “hpo_code”.", line=table.header_line)
    for row in table.rows:
        if not row["phecode"]:
            continue
        raw_term_id = row["hpo_code"]
        term_id = parse_term_id(raw_term_id) if raw_term_id else None
        if raw_term_id and term_id is None:
            raise FileFormatError(input_file.name, f"“{raw_term_id[:40]}” is not an HPO id.", line=row.line)
        yield _normalise_phecode(row["phecode"]), row["ICD"].upper(), term_id


def _normalise_phecode(phecode: str) -> str:
    """Restore the leading zeros that a spreadsheet drops, as in 008. Trailing zeros matter: 250.1 is not 250.10."""
    category, separator, subcategory = phecode.partition(".")
    return category.zfill(3) + separator + subcategory

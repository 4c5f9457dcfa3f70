"""Write each shard's assertions to a table, and merge the tables into pairs with their evidence."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from common.files.large.database import DuckDBConnection, build_file_list_sql, connect_duckdb
from mining.core.literature.pairs import EvidenceBasis, PairAssertion
from mining.core.literature.records import Article, LiteratureRecord

MAX_EVIDENCE_COUNT = 3
MAX_TITLE_LENGTH = 500
DUCKDB_MEMORY_LIMIT = "400MB"
FETCH_BATCH_SIZE = 2000
# The last four columns are the fields of `PairAssertion`. A predication has no version.
COLUMN_TYPES = {
    "pmid": "INTEGER",
    "version": "BIGINT",
    "retracted": "BOOLEAN",
    "year": "VARCHAR",
    "title": "VARCHAR",
    "disease": "VARCHAR",
    "term": "VARCHAR",
    "basis": "VARCHAR",
    "quote": "VARCHAR",
}


class MinedPair(NamedTuple):
    disease_id: str
    term_id: str
    pmids: list[int]  # In descending order.
    evidence: list[dict[str, Any]]


def write_assertions(
    results: Iterable[tuple[LiteratureRecord, list[PairAssertion]]], path: Path, shard_index: int
) -> None:
    """Write a CSV row to `path` for each assertion in `results`.

    An article with no assertions also has a row, because it replaces any earlier version of itself.
    """
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(COLUMN_TYPES)
        for record_index, (record, assertions) in enumerate(results):
            if not isinstance(record, Article):
                writer.writerows([record.pmid, None, False, None, None, *assertion] for assertion in assertions)
                continue
            version = (shard_index << 32) | record_index
            article_cells = [record.pmid, version, record.is_retracted]
            for assertion in assertions:
                writer.writerow([*article_cells, record.year, record.title[:MAX_TITLE_LENGTH], *assertion])
            if not assertions:
                writer.writerow(article_cells + [None] * (len(COLUMN_TYPES) - len(article_cells)))


@dataclass(frozen=True)
class MergedAssertions:
    """Queries on the tables that `merge_assertion_tables` creates."""

    database: DuckDBConnection

    def compute_counts(self) -> dict[str, int]:
        query = """
            SELECT (SELECT count(*) FROM latest_versions), (SELECT count(*) FROM latest_versions WHERE retracted),
                count(DISTINCT pmid), count(*) FROM valid_assertions"""
        keys = ("articles", "retracted", "articles_with_pairs", "assertions")
        return dict(zip(keys, self.database.execute(query).fetchall()[0], strict=True))

    def iter_pairs(self) -> Iterator[MinedPair]:
        """Yield the pairs, sorted by disease and term. Evidence is selected by strongest basis, then highest PMID."""
        basis_rank_sql = " ".join(f"WHEN '{basis}' THEN {rank}" for rank, basis in enumerate(EvidenceBasis))
        self.database.execute(f"""
            SELECT disease, term, pmid, year, title, basis, quote FROM valid_assertions
            ORDER BY disease, term, CASE basis {basis_rank_sql} END, pmid DESC, quote""")
        batches = iter(partial(self.database.fetchmany, FETCH_BATCH_SIZE), [])
        for (disease_id, term_id), rows in groupby(chain.from_iterable(batches), itemgetter(0, 1)):
            pmids = set[int]()
            evidence: list[dict[str, Any]] = []
            for _, _, pmid, year, title, basis, quote in rows:
                if pmid not in pmids and len(evidence) < MAX_EVIDENCE_COUNT:
                    evidence.append(
                        {"pmid": pmid, "year": year or "", "title": title or "", "basis": basis, "quote": quote}
                    )
                pmids.add(pmid)
            yield MinedPair(disease_id, term_id, sorted(pmids, reverse=True), evidence)


@contextmanager
def merge_assertion_tables(paths: Sequence[Path], scratch_directory: Path) -> Iterator[MergedAssertions]:
    """Load the tables at `paths`, retaining only the last version of each article and nothing from a retracted one."""
    with connect_duckdb(scratch_directory, DUCKDB_MEMORY_LIMIT) as database:
        database.execute(f"""
            CREATE VIEW all_rows AS FROM read_csv(
                {build_file_list_sql(list(paths))}, auto_detect = false, header = true, columns = {COLUMN_TYPES},
                quote = '"', escape = '"', hive_partitioning = false);
            CREATE TABLE latest_versions AS
                SELECT pmid, max(version) AS version, bool_or(retracted) AS retracted
                FROM all_rows WHERE version IS NOT NULL GROUP BY pmid;
            CREATE TABLE valid_assertions AS
                SELECT all_rows.* FROM all_rows LEFT JOIN latest_versions USING (pmid)
                WHERE disease IS NOT NULL AND latest_versions.retracted IS NOT TRUE
                    AND (all_rows.version IS NULL OR all_rows.version = latest_versions.version)""")
        yield MergedAssertions(database)

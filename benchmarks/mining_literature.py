"""Compare mined pairs with HPOA on real abstracts, and time `mine_literature` on each format.

python -m benchmarks.mining_literature DATA [--articles 30000]
"""

import argparse
import csv
import gzip
import random
from collections import Counter, defaultdict
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

import benchmarks.installation  # noqa: F401

# isort: split
from django.conf import settings

from benchmarks.mining import measure_command, print_metrics
from common.files.input_files import InputFile
from mining.core.extraction import MentionExtractor
from mining.core.literature.hpoa_relation import HpoaProfile
from mining.core.literature.pairs import PairFinder
from mining.core.literature.records import Article
from mining.services.inputs import get_disease_lexicon
from ontology.models import Release
from ontology.services.queries import get_current_release
from recognition.services import get_recogniser

XML_ARTICLE_TEMPLATE = (
    "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>{}</ArticleTitle>"
    "<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>\n"
)
PREDICATIONS_PER_ARTICLE = 20


def read_articles(data_directory: Path) -> list[Article]:
    """Return the abstracts of the gsc2024 corpus. It has no titles, so each first sentence is used as one."""
    articles = []
    for _, record in InputFile.from_file(data_directory / "text" / "documents.jsonl").iter_json_records():
        if record["corpus"] == "gsc2024":
            title, _, abstract = " ".join(record["text"].split()).partition(". ")
            articles.append(Article(len(articles) + 1, "", title, abstract))
    return articles


def print_hpoa_agreement(release: Release, articles: list[Article]) -> None:
    """Print the fraction of mined pairs in each relation to HPOA, with a baseline whose diseases are random."""
    lexicon = get_disease_lexicon(release)
    finder = PairFinder(MentionExtractor(get_recogniser(release), lexicon))
    pairs_by_basis = defaultdict(set)
    productive_article_count = 0
    for _, assertions in finder.find_assertions(articles):
        if assertions:
            productive_article_count += 1
        for assertion in assertions:
            pairs_by_basis[assertion.basis].add((assertion.disease_id, assertion.term_id))
    pairs_by_basis["title"] -= pairs_by_basis["sentence"]
    all_pairs = sorted(pairs_by_basis["title"] | pairs_by_basis["sentence"])
    profiles = {
        disease_id: HpoaProfile(release.catalogue, lexicon.get_equivalent_ids(disease_id))
        for disease_id, _ in all_pairs
    }
    rng = random.Random(1)
    random_pairs = [(rng.choice(sorted(profiles.keys() - {disease_id})), term_id) for disease_id, term_id in all_pairs]
    pairs_by_basis |= {"all": all_pairs, "another disease": random_pairs}

    print_metrics({"abstracts": len(articles), "with a pair": productive_article_count, "diseases": len(profiles)})
    for basis, pairs in pairs_by_basis.items():
        relation_counts = Counter(profiles[disease_id].classify_term(term_id) for disease_id, term_id in pairs)
        fractions = {relation: pair_count / len(pairs) for relation, pair_count in sorted(relation_counts.items())}
        print_metrics({"basis": basis, "pairs": len(pairs)} | fractions)


def write_xml(path: Path, articles: list[Article]) -> None:
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as stream:
        stream.write("<PubmedArticleSet>\n")
        for article in articles:
            stream.write(XML_ARTICLE_TEMPLATE.format(article.pmid, escape(article.title), escape(article.abstract)))
        stream.write("</PubmedArticleSet>\n")


def write_medline(path: Path, articles: list[Article]) -> None:
    records = (f"PMID- {article.pmid}\nTI  - {article.title}\nAB  - {article.abstract}\n\n" for article in articles)
    path.write_text("".join(records), encoding="utf-8")


def write_predications(path: Path, release: Release, row_count: int) -> None:
    """Write `row_count` simulated predications to `path`. A tenth of them associate two disorders."""
    rng = random.Random(1)
    disease_names = rng.sample(release.catalogue.names, 500)
    term_labels = rng.sample(release.ontology.labels, 200)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
        for row_index in range(row_count):
            pmid = row_index // 4 + 1
            subject_cells = ["C1", rng.choice(disease_names), "dsyn", 1]
            object_cells = ["C2", rng.choice(term_labels), "humn" if row_index % 10 else "fndg", 1]
            writer.writerow([row_index, row_index, pmid, "COEXISTS_WITH", *subject_cells, *object_cells])


def print_throughput(path: Path, record_count: int) -> None:
    measurement = measure_command("mine_literature", path.name, path, "--workers=1", "--umls-licence")
    metrics = {
        "file": path.name,
        "records": record_count,
        "wall seconds": measurement.wall_seconds,
        "CPU seconds": measurement.cpu_seconds,
        "a CPU second": record_count / measurement.cpu_seconds,
        "peak MB": measurement.peak_megabytes,
    }
    print_metrics(metrics, digit_count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=30_000)
    options = parser.parse_args()
    articles = read_articles(options.data)
    release = get_current_release()
    print_hpoa_agreement(release, articles)
    if not options.articles:
        return

    repeated_articles = islice(cycle(articles), options.articles)
    articles = [article._replace(pmid=pmid) for pmid, article in enumerate(repeated_articles, 1)]
    for file_name, write_articles in (("pubmed.xml.gz", write_xml), ("pubmed.nbib", write_medline)):
        write_articles(settings.DATA_DIR / file_name, articles)
        print_throughput(settings.DATA_DIR / file_name, len(articles))
    predication_path = settings.DATA_DIR / "predication.csv"
    predication_count = len(articles) * PREDICATIONS_PER_ARTICLE
    write_predications(predication_path, release, predication_count)
    print_throughput(predication_path, predication_count)


if __name__ == "__main__":
    main()

"""Measure screening against scikit-learn's SVC and CountVectorizer. docs/figures.md has the results.

    python -m benchmarks.screening DATA [--only ranking leaks counting study] [--seeds 6] [--scale 10]

DATA contains ehr/omop-gibleed and text/documents.jsonl. Times are CPU seconds. All data but omop-gibleed is simulated.
"""

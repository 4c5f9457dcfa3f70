"""Phenotate: rare-disease phenotype annotation, grading, composites and diagnosis."""

__version__ = "0.2.0"

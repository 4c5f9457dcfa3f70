"""The models of the annotations app."""

from annotations.models.annotations import Annotation, Finding, Reference, Revision
from annotations.models.citations import Citation
from annotations.models.profiles import CrowdProfile, Standard

__all__ = ["Annotation", "Citation", "CrowdProfile", "Finding", "Reference", "Revision", "Standard"]

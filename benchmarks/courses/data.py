"""The bundled HPO release, loaded without a database."""

from common.files.input_files import InputFile
from ontology.core.bundled_release import get_bundled_file
from ontology.core.catalogue import Catalogue
from ontology.core.hpoa import read_hpoa
from ontology.core.importers import read_hpo


def load_bundled_catalogue() -> Catalogue:
    ontology = read_hpo(InputFile.from_file(get_bundled_file("hp.obo")))
    return read_hpoa(InputFile.from_file(get_bundled_file("phenotype.hpoa")), ontology)

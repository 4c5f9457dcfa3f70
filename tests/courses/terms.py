"""HPO terms that several course tests share."""

from tests.support.factories import AORTIC_ROOT_ANEURYSM, ARACHNODACTYLY, ECTOPIA_LENTIS

# The terms of the `standard` fixture. A submission of exactly these scores 1.
STANDARD_TERMS = [ARACHNODACTYLY, ECTOPIA_LENTIS, AORTIC_ROOT_ANEURYSM]
MYOPIA = "HP:0000545"
SCOLIOSIS = "HP:0002650"

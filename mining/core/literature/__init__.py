"""From abstracts or predications to phenotype-disease pairs, after Shen et al. 2018."""

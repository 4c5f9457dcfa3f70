"""Word normalisation, stemming, spelling correction and substitution, shared by search and the text recogniser."""

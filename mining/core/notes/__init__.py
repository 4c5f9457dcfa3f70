"""From a table of clinical notes to diagnosed patients, after Shen et al. 2017."""

"""The input features of the hierarchical model, one row per candidate term.

Features come from the class's votes, the known disease's standard and the structure of HPO. No disease profile is
read, so a composite is evidence independent of HPOA. Every mean over students is weighted by their independence, so
copied work counts once.

Stored weights address features by column. Adding or reordering one requires a new `network.FORMAT_VERSION`.
"""

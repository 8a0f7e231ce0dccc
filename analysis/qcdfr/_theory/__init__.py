"""The mathematics of QC-MDPC codes: densities of families, block sizes and attack costs."""

"""The paper's theory on a given source: spectra, transcripts and the laconic protocol."""

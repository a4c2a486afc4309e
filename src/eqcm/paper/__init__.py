"""The experiments and figures of Romeo and Settino, arXiv:2603.05430."""

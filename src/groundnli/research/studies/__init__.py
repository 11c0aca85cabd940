"""Human studies: their design, their answers and their analysis."""

"""The measures of a simulation section, each with its Monte Carlo error, from a table of replications."""

"""The pages that lead from reviewing everything to reviewing what matters: suggested rules and spot checks."""

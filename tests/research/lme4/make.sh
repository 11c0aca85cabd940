#!/usr/bin/env bash
# Writes simulated answers, and lme4's fits of them. It needs R with lme4; the tests do not.
set -euo pipefail
cd "$(dirname "$0")"

PYTHONPATH=../../benchmarks python - > simulated_answers.csv <<'PYTHON'
from simulated_studies import simulated_answers

print("participant,item,condition,answer")
for response in simulated_answers({"both": 0.9, "photo": -0.5, "text": 0.5}, seed=1):
    print(*response[:4], sep=",")
PYTHON

Rscript - > fits.csv <<'R'
library(lme4)
answers <- read.csv("simulated_answers.csv")
answers$totally <- answers$answer == "totally"
fit <- function(formula, rows) glmer(as.formula(formula), rows, binomial, glmerControl("bobyqa"))
randoms <- c(
  "(1 + condition | participant) + (1 + condition | item)",
  "(1 + condition | participant) + (1 | item)",
  "(1 | participant) + (1 | item)"
)
fits <- NULL
for (pair in combn(c("both", "photo", "text"), 2, simplify = FALSE)) for (random in randoms) {
  rows <- answers[answers$condition %in% pair, ]
  rows$condition <- factor(rows$condition, rev(pair))
  formula <- paste("totally ~ condition +", random)
  row <- coef(summary(fit(formula, rows)))[2, ]
  fits <- rbind(fits, data.frame(a = pair[1], b = pair[2], formula, estimate = row[1], z = row[3]))
}
random <- "(1 | participant) + (1 | participant:condition) + (1 | item) + (1 | item:condition)"
test <- anova(fit(paste("totally ~ condition +", random), answers), fit(paste("totally ~ 1 +", random), answers))
fits$overall_chi_square <- test$Chisq[2]
fits$lme4 <- as.character(packageVersion("lme4"))
write.csv(fits, row.names = FALSE)
R

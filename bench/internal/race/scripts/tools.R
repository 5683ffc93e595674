# The peers in R. The arguments are a command, a CSV file and perhaps a formula. The output is the
# weights, and from lmer also the standard deviations of the bars and the noise, in rising order.
arguments <- commandArgs(trailingOnly = TRUE)
path <- arguments[2]
read_fast <- function() data.table::fread(path, data.table = FALSE, nThread = parallel::detectCores())

model <- switch(arguments[1],
  small_lm = lm(y ~ ., read.csv(path)),
  lm = lm(y ~ ., read_fast()),
  lmer = lme4::lmer(as.formula(arguments[3]), read_fast()),
  feols = fixest::feols(as.formula(arguments[3]), read_fast(), nthreads = parallel::detectCores(), notes = FALSE),
  biglm = {
    table <- read_fast()
    biglm::biglm(reformulate(setdiff(names(table), "y"), "y"), table)
  }
)
answer <- if (arguments[1] == "lmer") {
  c(lme4::fixef(model), sort(subset(as.data.frame(lme4::VarCorr(model)), is.na(var2))$sdcor))
} else {
  coef(model)
}
writeLines(sprintf("%.17g", answer))

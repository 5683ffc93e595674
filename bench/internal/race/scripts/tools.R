# The peers in R. The arguments are a command and a CSV file; the output is the weights.
arguments <- commandArgs(trailingOnly = TRUE)
path <- arguments[2]
read_fast <- function() data.table::fread(path, data.table = FALSE, nThread = parallel::detectCores())

model <- switch(arguments[1],
  small_lm = lm(y ~ ., read.csv(path)),
  lm = lm(y ~ ., read_fast()),
  biglm = {
    table <- read_fast()
    biglm::biglm(reformulate(setdiff(names(table), "y"), "y"), table)
  }
)
writeLines(sprintf("%.17g", coef(model)))

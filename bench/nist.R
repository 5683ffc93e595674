# Prints how many digits R's lm gets right on NIST's sets: Rscript bench/nist.R DIR
# blr's own are printed by: go test -v -run NIST ./cmd/blr
dir <- commandArgs(TRUE)[1]
text <- paste(readLines(file.path(dir, "certified.json"), warn = FALSE), collapse = "")
powers <- function(k) y ~ poly(x, k, raw = TRUE)
sets <- list(norris = y ~ x, pontius = powers(2), noint1 = y ~ 0 + x, noint2 = y ~ 0 + x, longley = y ~ .,
             wampler1 = powers(5), wampler2 = powers(5), wampler3 = powers(5), wampler4 = powers(5),
             wampler5 = powers(5), filip = powers(10))
for (name in names(sets)) {
  listed <- sub(sprintf('.*"%s": *\\{ *"estimate": *\\[([^]]*)\\].*', name), "\\1", text)
  certified <- as.numeric(strsplit(gsub('[" ]', "", listed), ",")[[1]])
  rows <- read.csv(file.path(dir, paste0(name, ".csv")))
  digits <- function(...) min(15, -log10(abs(coef(lm(sets[[name]], rows, ...)) / certified - 1)))
  cat(sprintf("%-9s %4.1f, or %4.1f with tol = 0\n", name, digits(), digits(tol = 0)))
}

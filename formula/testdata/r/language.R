# Writes language.txt: R's model matrix for each formula, over rows that are chosen to be awkward.
# Run it in this folder, with Rscript.
library(splines)
d <- data.frame(
  x = c(-2.5, -1, 0, 0.15, 0.25, 0.45, 1.5, 2.5, 2.675, 5, 7, 10, 12.5, 1000, NA, 3, NA, 6),
  z = c(3, -2, 1, 4, NA, 0, 2, -3, 5, 1, NA, 2, 7, 3, 9, -1, -4, 2),
  g = c("a", "b", "c", "a", NA, "c", "b", "a", "a", "b", "c", "c", "b", "a", "b", NA, "c", "a"),
  h = c("b", "b", "a", "a", "c", NA, "b", "c", "a", "a", "c", "b", "b", "c", "a", "a", "b", "c"),
  b = c(TRUE, FALSE, TRUE, NA, FALSE, TRUE, TRUE, FALSE, FALSE, TRUE, FALSE, TRUE, NA, FALSE, TRUE, FALSE, TRUE, TRUE),
  t = as.POSIXct("2024-03-30 22:30:00", tz = "UTC") + 3600 * c(0:4, 25, 26, NA, 700, 742, 1500, 2209, 5042, 5043, 5044, 5066, 6625, 6626))
d$d <- as.Date(d$t)
Sys.setenv(TZ = "UTC")
part <- function(code) function(t, tz = "UTC") as.numeric(format(t, code, tz = tz))
hour <- part("%H"); weekday <- part("%u"); month <- part("%m")
lag <- function(x, k = 1) x[c(rep(NA, k), seq_len(length(x) - k))]

formulas <- readLines("formulas.txt")
out <- file("language.txt", "w")
write.table(transform(d, t = format(t, "%Y-%m-%dT%H:%M:%SZ")), "language.csv", sep = ",", quote = FALSE, row.names = FALSE, na = "")
for (text in formulas) {
  m <- model.matrix(as.formula(paste("~", text)), model.frame(as.formula(paste("~", text)), d, drop.unused.levels = TRUE))
  cat(text, paste(colnames(m), collapse = "\t"), paste(rownames(m), collapse = " "), paste(sprintf("%.15g", t(m)), collapse = " "), sep = "\n", file = out)
}
close(out)

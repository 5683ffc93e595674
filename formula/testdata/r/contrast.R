# Writes contrast.json: the contrasts of arm in the first rows of the manual's visits, which are few
# enough to leave the best in doubt. Run it in this folder, with Rscript.
suppressMessages({ library(emmeans); library(sandwich); library(mvtnorm); library(jsonlite) })
d <- head(read.csv("../../../docs/data/visits.csv", stringsAsFactors = TRUE), 240)
set.seed(1)
pairs <- list(c(2, 1), c(3, 1), c(3, 2))

# L has the mean row of the model matrix, had every row been in each arm.
answer <- function(text, fit, beta, V, df, options = NULL, g = NULL, own = g, w = rep(1, nrow(d))) {
  right <- delete.response(terms(fit))
  L <- t(sapply(levels(d$arm), function(a) apply(model.matrix(right, transform(d, arm = factor(a, levels(arm)))), 2, weighted.mean, w)))
  m <- drop(L %*% beta); S <- L %*% V %*% t(L); q <- qt(0.975, df); shown <- if (is.null(g)) identity else g
  draws <- rmvt(4e6, S, df = if (is.finite(df)) df else 0, delta = m)
  ends <- function(x) unname(quantile(x, c(0.025, 0.975)))
  # Under a curve the loss is that of the normal with the same 95% intervals.
  y <- shown(if (is.null(g)) draws else rmvnorm(4e6, m, S * (q / qnorm(0.975))^2))
  best <- pmax(y[, 1], y[, 2], y[, 3])
  list(formula = text, options = options, own_units = !is.null(g) && is.null(options$Family),
    levels = lapply(1:3, function(i) {
      D <- -diag(3)[-i, ]; D[, i] <- 1; se <- sqrt(S[i, i])
      list(estimate = shown(m[i]), lower = shown(m[i] - q * se), upper = shown(m[i] + q * se), expected_loss = mean(best - y[, i]),
        p_best = c(pmvt(upper = drop(D %*% m), sigma = D %*% S %*% t(D), df = if (is.finite(df)) round(df) else 0, abseps = 1e-7)))
    }),
    pairs = lapply(pairs, function(p) {
      i <- p[1]; j <- p[2]; se <- sqrt(S[i, i] + S[j, j] - 2 * S[i, j])
      gap <- if (is.null(g)) m[i] - m[j] + c(-q, q) * se else ends(g(draws[, i]) - g(draws[, j]))
      fieller <- sort(Re(polyroot(c(m[i]^2 - q^2 * S[i, i], -2 * (m[i] * m[j] - q^2 * S[i, j]), m[j]^2 - q^2 * S[j, j]))))
      ratio <- if (is.null(own)) c(m[i] / m[j], fieller) else c(own(m[i]) / own(m[j]), ends(own(draws[, i]) / own(draws[, j])))
      list(estimate = shown(m[i]) - shown(m[j]), lower = gap[1], upper = gap[2], p_positive = pt((m[i] - m[j]) / se, df),
        lift = ratio[1] - 1, lift_lower = ratio[2] - 1, lift_upper = ratio[3] - 1)
    }))
}
plain <- function(text, ..., w = rep(1, nrow(d))) {
  fit <- lm(as.formula(text), cbind(d, w), weights = w)
  answer(text, fit, coef(fit), vcov(fit), df.residual(fit), ..., w = w)
}
general <- function(text, family, name) {
  fit <- glm(as.formula(text), family, d, control = list(epsilon = 1e-14))
  answer(text, fit, coef(fit), vcov(fit), Inf, list(Family = name), family$linkinv)
}
cases <- list(
  general("bought ~ arm * past_orders + device", binomial(), "binomial"),
  general("past_orders ~ arm * device + minutes", poisson(), "poisson"),
  plain("minutes ~ arm"),
  plain("minutes ~ arm + device + past_orders"),
  plain("minutes ~ arm * device * past_orders"),
  plain("minutes ~ 0 + device + arm + arm:poly(past_orders, 2, raw = TRUE)"),
  plain("minutes ~ arm * past_orders", options = list(Weights = "minutes"), w = d$minutes),
  plain("log(minutes) ~ arm * device", own = exp),
  plain("log(minutes) ~ arm * device", g = exp))

# Where no term crosses the other predictors, the rule is that of emmeans with proportional weights.
grid <- summary(emmeans(lm(minutes ~ arm + device + past_orders, d), "arm", weights = "proportional"))
stopifnot(all.equal(grid$lower.CL, unname(sapply(cases[[4]]$levels, `[[`, "lower"))))

grid <- summary(emmeans(glm(bought ~ arm * past_orders + device, binomial, d), "arm", weights = "proportional"), type = "response")
stopifnot(all.equal(grid$asymp.LCL, unname(sapply(cases[[1]]$levels, `[[`, "lower")), tolerance = 1e-5))

# With clusters, the standard errors of the three differences, from leaving out each user in turn.
fit <- lm(minutes ~ arm + device + past_orders, d)
V <- vcovJK(fit, cluster = droplevels(d$user), center = "estimate")
cat(format(sqrt(c(V[2, 2], V[3, 3], V[2, 2] + V[3, 3] - 2 * V[2, 3])), digits = 12), "\n")

writeLines(sapply(cases, toJSON, auto_unbox = TRUE, digits = 12, null = "null"), "contrast.json")

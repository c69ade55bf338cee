# Writes the three maxnet_*.csv files in this folder, from generated data:
#
#   micromamba create -p /tmp/r -c conda-forge r-maxnet
#   cd tests/reference && /tmp/r/bin/Rscript maxnet.R
#
# The committed files come from maxnet 0.1.4 and glmnet 5.0.
library(maxnet)
set.seed(1)

# Values have no long tails: in a gap between training values, several hinges would fit equally well.
sites <- function(n, beyond = 0) {
  unit <- function() runif(n, -beyond, 1 + beyond)
  data.frame(
    heat = round(10 * unit() - 3, 2),
    rain = round(70 * unit() - 20, 1),
    slope = round(exp(unit()), 3),
    soil = factor(sample(1:3, n, TRUE), 1:3)
  )
}

# The species has an optimum, an interaction, a step and a favourite soil, so that every feature class has work to do.
pool <- sites(20000)
z <- as.data.frame(scale(pool[1:3]))
chance <- with(z, exp(0.6 * heat - 0.6 * heat^2 - 0.4 * rain^2 + 0.8 * heat * rain + (slope > 0) + (pool$soil == 2)))
presences <- pool[sample(nrow(pool), 120, prob = chance), ]
background <- sites(400)
# Some test sites lie beyond the training range, where predictions are clamped.
test <- rbind(sites(30), sites(10, 0.5))
rows <- rbind(cbind(part = "presence", presences), cbind(part = "background", background), cbind(part = "test", test))
write.csv(rows, "maxnet_rows.csv", row.names = FALSE, quote = FALSE)

# The numbers of presences reach every stretch of the penalty tables, and both sides of each change of default classes.
fits <- rbind(
  expand.grid(features = c("l", "lq", "lqp"), presences = c(8, 13, 22, 60, 120), multiplier = 1, add = TRUE),
  expand.grid(features = "default", presences = c(9, 10, 14, 15, 79, 80), multiplier = 1, add = TRUE),
  expand.grid(features = c("h", "t", "lqpht"), presences = c(22, 120), multiplier = 1, add = TRUE),
  expand.grid(features = "lqph", presences = 120, multiplier = c(0.5, 3), add = TRUE),
  expand.grid(features = c("lq", "lqph"), presences = 60, multiplier = 1, add = FALSE)
)
patterns <- c(hinge = "^hinge", threshold = "^thresholds", category = "^categorical", quadratic = "^I", product = ":")
class_of <- function(name) c(names(patterns)[sapply(patterns, grepl, name)], "linear")[1]
classes <- c("linear", "quadratic", "product", "hinge", "threshold", "category")

exact <- list(thresh = 1e-12, maxit = 1e8)
predictions <- list()
for (i in seq_len(nrow(fits))) {
  data <- rbind(head(presences, fits$presences[i]), background)
  p <- rep(1:0, c(fits$presences[i], nrow(background)))
  formula <- maxnet.formula(p, data, as.character(fits$features[i]))
  model <- maxnet(p, data, formula, fits$multiplier[i], addsamplestobackground = fits$add[i], control = exact)
  predictions[[i]] <- round(c(predict(model, test, type = "cloglog")), 4)
  fits$entropy[i] <- round(model$entropy, 4)
  # Each class's mean penalty, as a share of the feature's range.
  relative <- model$penalty.factor / (model$featuremaxs - model$featuremins)
  fits[i, classes] <- signif(tapply(relative, factor(sapply(names(model$featuremins), class_of), classes), mean), 6)
}
write.csv(fits, "maxnet_fits.csv", row.names = FALSE, quote = FALSE, na = "")
write.table(do.call(rbind, predictions), "maxnet_cloglog.csv", sep = ",", row.names = FALSE, col.names = FALSE)

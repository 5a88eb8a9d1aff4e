# The words of the design paragraph: for each group and option, clauses that are joined as they stand.
#
# {key} is a key of the option, or the words for one of its parts. A clause is left out if a key in it is not set.
# A clause may have conditions: `when` needs each key to have one of the listed values, and `unless` the opposite.
# Mathematics stands between dollar signs, in TeX; see `prose.filled`.

shared:
  - &dimension {unless: {dimension: [1, null]}, say: ", in ${dimension}$ dimensions"}
  - &params " (with {params})"
  - &innovations ", {innovation} innovations and standard deviation ${sd}$"
  - &noise_scale " and $s(x) = {noise_scale}$"
  - &design_law ", transformed to have a density proportional to ${density}$ on $[{support}]$"
  - &held {when: {errors: [held]}, say: ". An error keeps its value until the design's chain is redrawn"}
  - &lead {when: {errors: [lead]}, say: ". Half of an error's variance is the design's next innovation"}
  - &derivative {unless: {derivative: [0, null]}, say: " for the derivative of order ${derivative}$"}
  - &kernel ", with the {kernel} kernel and {bandwidth}"
  - &region " over $[{interval}]$"
  - &unit_region {when: {interval: [null], design: [fixed]}, say: " over $[0, 1]$"}
  - &centred_region {when: {interval: [null], design: [random]}, say: " over $[-1, 1]$"}
  - &own_region {when: {interval: [null], design: [custom]}, say: " over the middle 80% of the design"}
  - &either_region {when: {interval: [null], design: [mixed]}, say: " over each model's default range"}

model:
  fixed_design:
    - the regression $Y_t = m(x_t) + ε_t$, $t = 1, \dots, n$, with $m(x) = {function}$
    - *dimension
    - {when: {density: [null]}, say: ", on an equally spaced design in $[0, 1]$"}
    - ", on a fixed design in $[0, 1]$ whose density is proportional to ${density}$"
    - ". The errors follow {noise}"
  density:
    - observations $Z_1, \dots, Z_n$ of {process}
    - {unless: {dimension: [1]}, say: ", in ${dimension}$ independent coordinates"}
    - {unless: {process.name: [custom]}, say: ", transformed to have a density proportional to ${function}$"}
    - {when: {process.name: [custom]}, say: ", whose density is proportional to ${function}$"}
    - {unless: {function: [null]}, say: " on $[{support}]$"}
    - {when: {support: [null]}, unless: {function: [null], process.name: [custom]}, say: " on $[-3, 3]$"}
    - ". The target is their marginal density"
  regression:
    - {when: {noise_scale: [null]}, say: "the regression $Y_t = m(Z_t) + ε_t$"}
    - {unless: {noise_scale: [null]}, say: "the regression $Y_t = m(Z_t) + s(Z_t) ε_t$"}
    - ", $t = 1, \\dots, n$, with $m(x) = {function}$"
    - *noise_scale
    - *dimension
    - ". The design $Z_t$ follows {process}"
    - *design_law
    - ". The errors follow {noise}"
    - *held
    - *lead
  volatility:
    - the model $Y_t = σ(Z_t) ε_t$, $t = 1, \dots, n$, with $σ^2 (x) = {function}$
    - *dimension
    - ". The design $Z_t$ follows {process}"
    - *design_law
    - ". The errors follow {noise}. The target $σ^2$ is estimated from $Z_t$ and $Y_t^2$"
  autoregression:
    - {when: {noise_scale: [null]}, say: "the autoregression $X_t = m(X_{t-1}) + ε_t$"}
    - {unless: {noise_scale: [null]}, say: "the autoregression $X_t = m(X_{t-1}) + s(X_{t-1}) ε_t$"}
    - ", $t = 1, \\dots, n$, with $m(x) = {function}$"
    - *noise_scale
    - ", after a burn-in. The errors follow {noise}"
    - {when: {response: [square]}, say: ". The target is the mean of $X_t^2$ given $X_{t-1}$"}
  panel:
    - {when: {noise_scale: [null]}, say: "the panel $Y_{i t} = m(Z_{i t}) + ε_{i t}$"}
    - {unless: {noise_scale: [null]}, say: "the panel $Y_{i t} = m(Z_{i t}) + s(Z_{i t}) ε_{i t}$"}
    - {when: {indexed_by_N: [false]}, say: " of $N = {individuals}$ series of length $T = n$"}
    - {when: {indexed_by_N: [true]}, say: " of $N$ series of length $T$"}
    - ", with $m(x) = {function}$"
    - *noise_scale
    - *dimension
    - ". An individual's own design follows {process}. Its own errors follow {noise}"
    - ". A share of ${process_share}$ of the design is common to all, and follows {common_process}"
    - ". A share of ${noise_share}$ of the errors' variance is common to all, and follows {common_noise}"
    - ". The individuals' designs have, in turn, densities proportional to ${densities}$ on $[{support}]$"
    - {unless: {shifts: [[0]]}, say: ". Their designs are shifted, in turn, by ${shifts}$"}
    - {unless: {scales: [[1]]}, say: ". Their designs are scaled, in turn, by ${scales}$"}
    - {unless: {multiples: [[1]]}, say: ". Their bandwidths are multiplied, in turn, by ${multiples}$"}
    - *held
    - *lead
  custom: ["our own model, with {params}"]

process:
  iid: ["an iid sequence with a {innovation} law and standard deviation ${sd}$"]
  ar1: ["an AR(1) process with the coefficient ${rho}$", *innovations]
  arma:
    - an ARMA process
    - " with the autoregressive coefficients $({ar})$"
    - {unless: {ar: [null], ma: [null]}, say: " and"}
    - " with the moving-average coefficients $({ma})$"
    - *innovations
  ma_inf: ["a moving average whose $j$th coefficient is proportional to $(j + 1)^{-θ}$, with $θ = {theta}$", *innovations]
  arch_inf:
    - an ARCH($∞$) process whose $j$th coefficient is proportional to $j^{-1 - δ}$, $δ = {delta}$,
    - " with a sum of ${persistence}$"
    - *innovations
  garch: ["a GARCH(1, 1) process with $α = {alpha}$, $β = {beta}$", *innovations]
  fgn: ["fractional Gaussian noise with the Hurst index ${hurst}$ and standard deviation ${sd}$"]
  sticky:
    - a sticky Markov chain of 2-mixing size ${size}$ and joint-density index $q = {q}$,
    - " with a {shape} marginal law and standard deviation ${sd}$"
  frozen: ["a constant path, whose one value is normal with standard deviation ${sd}$"]
  custom: [a process of our own, *params]

innovation:
  normal: [normal]
  t: ["Student $t_{{df}}$", {when: {df: [null]}, say: Student $t_5$}]
  uniform: [uniform]
  exponential: [centred exponential]

estimator:
  lpr: ["local polynomial regression of degree ${degree}$", *derivative, *kernel]
  glpr:
    - generalised local polynomial regression of degree ${degree}$, whitened for AR(1) errors
    - " with the coefficient ${rho}$"
    - {when: {rho: [null]}, say: " with the errors' true lag-one autocorrelation"}
    - *derivative
    - *kernel
  flpr:
    - feasible generalised local polynomial regression of degree ${degree}$,
    - " whitened for AR(1) errors with a coefficient estimated from the residuals"
    - *derivative
    - *kernel
  nadaraya_watson: [the Nadaraya–Watson estimator, *kernel]
  kde: [the kernel density estimator, *kernel]
  panel_mean: [the ratio of kernel sums pooled over the individuals, *kernel]
  custom:
    - {when: {bandwidth: [null]}, say: "our own, with {params}"}
    - {unless: {bandwidth: [null]}, say: our own}
    - {unless: {bandwidth: [null]}, say: " (with {params})"}
    - {unless: {bandwidth: [null], derivative: [0]}, say: " for the derivative of order ${derivative}$"}
    - ", with {bandwidth}"

kernel:
  epanechnikov: [Epanechnikov]
  epanechnikov4: [fourth-order Epanechnikov]
  epanechnikov6: [sixth-order Epanechnikov]
  gaussian: [Gaussian]

bandwidth:
  optimal:
    - the rate-optimal bandwidth
    - " $h = {constant} {order}$"
    - " $h = c {order}$, with $c =$ ${constants}$ in turn"
    - {when: {order: [null]}, unless: {scale: [1]}, say: ", multiplied by ${scale}$"}
  power:
    - {when: {exponent: [0]}, say: "the bandwidth $h = {scale}$"}
    - {when: {log: [false]}, unless: {exponent: [0]}, say: "the bandwidth $h = {factor} n^{-{power}}$"}
    - {when: {log: [true]}, unless: {exponent: [0]}, say: "the bandwidth $h = {factor} (\\log n / n)^{{power}}$"}
  formula: ["the bandwidth $h = {formula}$"]
  rule_of_thumb: [the normal-reference bandwidth]
  cv:
    - a bandwidth chosen by least-squares cross-validation, with gaps of
    - " ${block}$"
    - {when: {block: [null]}, say: " $\\log n$"}
    - " observations"
  oracle: ["the bandwidth of least risk in ${replications}$ separate samples of each size"]
  custom: [a bandwidth chosen by a rule of our own, *params]

loss:
  sup: [the largest absolute error, *region, *unit_region, *centred_region, *own_region, *either_region]
  mise: [the squared error integrated, *region, *unit_region, *centred_region, *own_region, *either_region]
  mse:
    - the squared error
    - " at $x = {at}$"
    - {when: {at: [null], design: [fixed]}, say: " at $x = 0.25$"}
    - {when: {at: [null], design: [random]}, say: " at $x = 0$"}
    - {when: {at: [null], design: [custom]}, say: " at the middle of the design"}
    - {when: {at: [null], design: [mixed]}, say: " at each model's default point"}
  rho: [the absolute error of the estimated lag-one autocorrelation]
  custom: [our own, *params, *region]
  given: ["the {stored_name}"]

study:
  model: ["We simulate {model}."]
  models: ["We simulate ${count}$ models", ": {names}", "."]
  estimator: ["The estimator is {estimator}."]
  estimators: ["We compare ${count}$ estimators on the same data", ": {names}", "."]
  one_model: ["The model {names} is {words}."]
  one_estimator: ["{names} is {words}."]
  alike: ["Each of {names} is {words}."]
  truth:
    - The truth
    - " of “{model}”"
    - {when: {is_vector: [false]}, say: " is ${truth}$."}
    - {when: {is_vector: [true]}, say: " is $({truth})$."}
  loss:
    - {unless: {loss: [null]}, say: "The loss is "}
    - {unless: {loss: [null]}, say: "the {part} part of "}
    - "{loss}"
    - {unless: {loss: [null]}, say: ", where the error is the distance from {reference}, on the same data"}
    - {unless: {loss: [null]}, say: ". "}
    - {when: {quantile: [null]}, unless: {loss: [null]}, say: "The risk is its mean."}
    - {when: {quantile: [0.5]}, say: "The risk is the median loss."}
    - {unless: {quantile: [0.5]}, say: "The risk is the loss's ${quantile}$-quantile."}
  ladder:
    - "We use {sizes}"
    - ", where {derived}"
    - ", with ${replications}$ replications each"
    - ", with between ${fewest}$ and ${most}$ replications each"
    - ", from the seed {seed}"
    - "."
  parameter: ["We take {values}, on common random numbers."]
  searched: ["At each size we search for the worst ${parameter}$ in $[{range}]$, and measure it on further replications."]
  nested: ["In each replication the smaller samples are the beginnings of the largest."]
  sums: ["The kernel sums of the Gaussian errors are drawn directly from their exact joint law."]
  some_sums: ["Where they can be, the kernel sums of Gaussian errors are drawn directly from their exact joint law."]
  listed: ["${index} =$ ${values}$"]
  derived: ["${index} = {formula}$"]
  geometric: ["${count}$ values of ${index}$ in geometric progression from ${first}$ to ${last}$"]
  spread: ["${count}$ values of ${index}$ from ${first}$ to ${last}$"]
  grid: ["the grid of {axes}"]

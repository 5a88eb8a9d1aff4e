"""A paper's simulation section. `python section.py` writes its tables, figures and report to the folder `section`."""

from jackknife import jackknife

import simstudy as ss

study = ss.Study(
    label="Three smoothers under dependence",
    models={
        "Autoregression": ss.Autoregression(function="x/4 + sin(2*x)"),
        "GARCH errors": ss.Regression(function="sin(2*x)", noise=ss.GARCH(alpha=0.1, beta=0.8)),
        "AR(1) errors": ss.Regression(function="sin(2*x)", noise=ss.AR1(0.6)),
    },
    estimators={"Nadaraya–Watson": ss.NadarayaWatson(), "Local linear": ss.LPR(degree=1), "Jackknife": jackknife},
    loss=ss.MISE(interval=(-1, 1)),
    theory="n^(-4/5)",
    expect="not_violated",
    sizes=[100, 200, 500, 1000, 2000],
    replications=500,
)

if __name__ == "__main__":
    result = study.run(out="section")
    print(result.latex(["loss", "relative_loss"], relative_to="Local linear"))

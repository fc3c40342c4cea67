from .dynamics import bloch_path as bloch_path
from .dynamics import bloch_sphere as bloch_sphere
from .dynamics import click_fractions as click_fractions
from .dynamics import experiment as experiment
from .fits import fit as fit
from .fits import fit_figure as fit_figure
from .fits import residuals as residuals
from .inference import information as information
from .inference import likelihood as likelihood
from .inference import posterior as posterior
from .inference import risk as risk
from .inference import risk_curves as risk_curves
from .inference import sampling_distribution as sampling_distribution
from .style import COLOURS as COLOURS
from .style import GUIDE as GUIDE
from .style import STYLES as STYLES
from .style import ceiling as ceiling
from .style import heatmap as heatmap
from .style import legend as legend
from .style import show as show
from .style import subplots as subplots
from .thermometry import estimate_bands as estimate_bands
from .thermometry import estimator_bars as estimator_bars
from .thermometry import estimator_curves as estimator_curves
from .thermometry import estimator_style as estimator_style
from .thermometry import undetectable as undetectable

__all__: list[str]

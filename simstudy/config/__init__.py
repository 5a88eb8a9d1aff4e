"""Study files and overrides, to and from a `Study`. Only this package knows Hydra.

    files and overrides --resolve--> config --build--> Study --serialise--> config --storable, dump--> config.yaml

A config is a plain dict that holds every key. `resolve` takes these steps, each of which is a module:

    layers       the stack of study files and overrides, as OmegaConf (yaml_files) and Hydra's grammar (text) read them
    shorthands   each layer's keys, in one spelling
    layering     the keys that stand, once each layer is merged into those before it
    completion   those keys, on the defaults of the options that Hydra composes (composition)
    references   with each ${...} resolved

Names are imported on first use, so that listing the studies needs neither numpy nor Hydra.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The colours of maps, in QGIS and in reports alike."""

# Stops of viridis (CC0), which is even in lightness and safe for colour-blind readers.
SUITABILITY_COLOURS = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")
DEVIATION_COLOURS = ("#fff7ec", "#fdc58a", "#e0642a", "#6b2508")
DIVERGING_COLOURS = ("#1d5f8f", "#8fbcd9", "#f7f7f7", "#f0a67e", "#a83512")
UNSUITABLE = "#dcdfe3"
# A warm grey, which is in none of the ramps.
NO_ANALOGUE = "#b3a493"
# Convex polygons and survey sites, which lie on other maps.
EXTENT, SITE = "#d55e00", "#ffb000"
# Okabe and Ito's colours, then some of Paul Tol's. Both sets are safe for colour-blind readers.
CLASS_COLOURS = (
    *("#e69f00", "#56b4e9", "#009e73", "#555555", "#cc79a7", "#0072b2", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#117733", "#aa4499", "#ddcc77"),
)

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from ...algorithms.selection import REDUCTIONS
from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


_TRANSFORMS = "Redstart transforms (*.json)"


class ReduceDimensions(Algorithm):
    """Replaces many correlated rasters with a few components, by PCA or hierarchical non-linear PCA.

    A model trained on the components keeps their transform, so it predicts from the original rasters,
    present or future. To make components of future layers, give the saved transform: fitting anew would
    give components that mean other things.
    """

    title = "Reduce dimensions"
    section = "predictors"
    keywords = "pca nlpca principal components autoencoder"

    def declare(self) -> list[Any]:
        return [
            shared.predictors(),
            shared.categorical_rasters(),
            declare.choice("METHOD", "Method", "nlpca can follow curved relations, and is slower.", REDUCTIONS),
            declare.integer(
                "COMPONENTS",
                "Number of components",
                "If not set, as many as PCA needs for 95% of the variance; for nlpca, at most 6.",
                None,
                0,
                defaults.MAX_BANDS,
            ),
            declare.file(
                "SAVED_TRANSFORM", "Apply a saved transform", "It sets the method and the number.", _TRANSFORMS, True
            ),
            *declare.advanced(shared.seed()),
            declare.folder_output("FOLDER", "Folder for the components", "It gets one GeoTIFF for each."),
            declare.table_output(
                "LOADINGS", "Loadings", "Each predictor's correlation with each component.", points=False
            ),
            declare.table_output("VARIANCE", "Explained variance", "Each component's share.", False, True),
            declare.file_output(
                "TRANSFORM", "Transform", "For making the same components of other layers.", _TRANSFORMS
            ),
            shared.report(),
            declare.layers_result("LAYERS", "Component rasters"),
            declare.number_result("EXPLAINED", "Share of the variance that the components hold"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping.legends import difference
        from ...algorithms.reports.components import components_report
        from ...algorithms.workflows.reduction import reduce_dimensions
        from .. import readers

        stack, saved, seed = readers.stack(job), job.text("SAVED_TRANSFORM"), job.integer("SEED")
        result = reduce_dimensions(
            stack, job.choice("METHOD"), job.integer("COMPONENTS"), seed, saved, job.out.layer_file
        )
        result.save_transform(job.out.file("TRANSFORM"))
        components_report(job.out.file("REPORT"), result, bool(saved), job.settings())
        job.out.write("LOADINGS", result.loadings)
        job.out.write("VARIANCE", result.variance)
        job.out.style_layers(difference(float(abs(scores.mean()) + 2.5 * scores.std())) for scores in result.sample)
        return {**job.out.show_layers("Components"), "EXPLAINED": float(result.variance["cumulative"].iloc[-1])}

"""Measure CPU time from JPEG bytes to stored attributes, beside two stock stacks.

    python -m benchmarks.semantic_speed DATA [--count 8]

Every stack is warm and processes one photo at a time. Trendloom stores its results as Parquet in
memory. The baselines run YOLO11n with random weights at 640 px, and SigLIP 2 on each box that
Trendloom accepts. They store nothing.
"""

import argparse
import io
import time
import warnings
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits
lazy import torch
lazy from transformers import SiglipVisionModel
lazy from ultralytics import YOLO

from benchmarks import semantic_data as datasets
from benchmarks.semantic_results import predict_results
from detect.yolo import YoloDetector
from encode.autoencoder import Autoencoder
from encode.inference import InferencePipeline
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.model import load_model
from encode.semantic.patches import Box, crop_box
from encode.semantic.vocabulary import load_vocabulary
from warehouse.privacy import disable_telemetry
from warehouse.settings import DEFAULT_SEMANTIC_MODEL
lazy from detect.networks.openvino_api import ov

type Job = tuple[datasets.Sample, list[Box]]
type Stack = Callable[[list[Job]], None]


def create_trendloom_stack(pipeline: InferencePipeline) -> Stack:
    classifier = AttributeClassifier(pipeline.semantic_model, load_vocabulary())

    def run_trendloom(jobs: list[Job]) -> None:
        photos = (pipeline.process_photo(sample.decode_pixels()) for sample, _ in jobs)
        rows = [
            {
                "embedding": result.garment.appearance.embedding,
                "semantic_embedding": result.garment.semantic_embedding,
                "attributes": [
                    {"attribute": name, **value._asdict()}
                    for name, values in result.attributes.items()
                    for value in values
                ],
            }
            for result in predict_results(classifier, [*chain.from_iterable(photos)])
        ]
        pq.write_table(pa.Table.from_pylist(rows), io.BytesIO())

    return run_trendloom


def create_baseline_stacks() -> dict[str, Stack]:
    siglip = SiglipVisionModel.from_pretrained(DEFAULT_SEMANTIC_MODEL, use_kernels=False).eval()
    yolo, exported_yolo = YOLO("yolo11n.yaml"), YOLO("yolo11n.yaml").model.eval().fuse(False)
    exported_yolo.model[-1].export, exported_yolo.model[-1].format = True, "openvino"
    compiled = []
    for module, side in ((exported_yolo, 640), (siglip, 224)):
        file = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(module, (torch.zeros(1, 3, side, side),), file, dynamo=False)
        graph = ov.Core().read_model(file.getvalue())
        compiled.append(ov.Core().compile_model(graph, "CPU", {"INFERENCE_NUM_THREADS": 1}))

    def prepare_crops(pixels: np.ndarray, boxes: list[Box]) -> list[np.ndarray]:
        crops = (crop_box(pixels, box) for box in boxes)
        return [cv2.dnn.blobFromImage(crop, 1 / 127.5, (224, 224), [127.5] * 3) for crop in crops]

    def run_pytorch(jobs: list[Job]) -> None:
        for sample, boxes in jobs:
            pixels = sample.decode_pixels()
            torch.set_num_threads(1)
            yolo.predict(pixels, imgsz=640, verbose=False)
            if crops := prepare_crops(pixels, boxes):
                with torch.inference_mode():
                    siglip(torch.from_numpy(np.concatenate(crops)))

    def run_openvino(jobs: list[Job]) -> None:
        for sample, boxes in jobs:
            pixels = sample.decode_pixels()
            compiled[0](cv2.dnn.blobFromImage(pixels, 1 / 255, (640, 640)))
            for crop in prepare_crops(pixels, boxes):
                compiled[1](crop)

    return {"PyTorch": run_pytorch, "OpenVINO": run_openvino}


def measure_stack(stack: Stack, jobs: list[Job]) -> float:
    """Return CPU milliseconds for each photo. The first job is the warm-up."""
    stack(jobs[:1])
    start = time.process_time()
    stack(jobs[1:])
    return 1000 * (time.process_time() - start) / (len(jobs) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=8)
    arguments = parser.parse_args()
    disable_telemetry()
    cv2.setNumThreads(1)
    pipeline = InferencePipeline(YoloDetector(), Autoencoder(), load_model())
    trendloom, baselines = create_trendloom_stack(pipeline), create_baseline_stacks()
    threadpool_limits(1)  # Idle threads spin, which would count as CPU time in every stack.
    for name, samples in {
        "Packshots": datasets.read_hm(arguments.data, "tune")[::20],
        "Street photos": datasets.read_street(arguments.data, "tune"),
    }.items():
        jobs = [
            (sample, [g.detection.box for g in pipeline.process_photo(sample.decode_pixels())])
            for sample in samples[: arguments.count + 1]
        ]
        duration = measure_stack(trendloom, jobs)
        print(f"{name}: {duration:.0f} ms", flush=True)
        for baseline_name, baseline in baselines.items():
            baseline_duration = measure_stack(baseline, jobs)
            ratio = baseline_duration / duration
            print(f"  {baseline_name}: {baseline_duration:.0f} ms, {ratio:.1f}x", flush=True)


if __name__ == "__main__":
    main()

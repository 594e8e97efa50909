"""From JPEG files to stored garments, embeddings and attributes, beside two stock stacks.

    python -m benchmarks.vision_speed DIRECTORY...            # milliseconds a photo
    python -m benchmarks.vision_speed DIRECTORY... --memory   # peak memory

The baselines have random weights, embed the crops that Trendloom found, and store nothing. Every
stack is warm, and uses all cores.
"""

import argparse
import multiprocessing
import resource
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
lazy import torch
lazy from torchvision.models import resnet18, resnet50
lazy from ultralytics import YOLO

from detect.augmentation.photometric import jitter_colours
from encode.description import describe_garments
from encode.stage import run_inference
from flows.context import open_run
from ingest.collect import collect_source
from ingest.sources import select_sources
from rank.catalog.products import stage_products
from warehouse.letterbox import crop_image, letterbox_image
from warehouse.photos import decode_photo, list_photo_files
from warehouse.privacy import disable_telemetry
from warehouse.threads import map_in_threads
from warehouse.user_data import copy_user_data
from warehouse.workspace import Workspace
lazy from detect.networks.openvino_api import ov

type Boxes = dict[Path, list[np.ndarray]]
type Baseline = Callable[[Boxes], object]

_WARM_UP_COUNT = 24


def write_photos(originals: list[Path], directory: Path, photo_count: int, long_side: int) -> None:
    """Write resized photos, recoloured once `originals` run out. Noise keeps file sizes real."""
    directory.mkdir()

    def write_photo(index: int) -> None:
        rng = np.random.default_rng(index)
        pixels = decode_photo(originals[index % len(originals)]).pixels
        if index >= len(originals):
            pixels = jitter_colours(pixels, rng, hue=90)
        scale = long_side / max(pixels.shape)
        resized = cv2.resize(pixels[..., ::-1], None, fx=scale, fy=scale)
        noisy = cv2.subtract(
            resized, rng.integers(0, 6, (*resized.shape[:2], 1), "u1").repeat(3, 2)
        )
        cv2.imwrite(str(directory / f"{index}.jpg"), noisy, [cv2.IMWRITE_JPEG_QUALITY, 88])

    list(map_in_threads(write_photo, range(photo_count)))


def time_trendloom(directory: Path) -> tuple[float, Boxes]:
    """Return the seconds from collection to attributes, and each file's garment boxes."""
    with tempfile.TemporaryDirectory() as root:
        workspace = Workspace(Path(root))
        [selection] = select_sources(workspace, [str(directory)], {})
        with open_run(workspace) as run:
            copy_user_data(workspace, run.staging)
            list(run.inference.process_files(list_photo_files(directory)[:_WARM_UP_COUNT]))
            start = time.perf_counter()
            collect_source(run, selection, None)
            run_inference(run.ledger, run.inference, run.photos)
            stage_products(run.ledger)
            describe_garments(run.ledger)
            seconds = time.perf_counter() - start
            rows = run.ledger.connection.execute(
                "SELECT origin, box FROM photo_origins JOIN seen.garments USING (photo_id)"
            ).fetchall()
    boxes: Boxes = {path: [] for path in list_photo_files(directory)}
    for origin, box in rows:
        boxes[Path(origin)].append(np.array(box))
    return seconds, boxes


def make_crop_blobs(photo: np.ndarray, boxes: list[np.ndarray]) -> list[np.ndarray]:
    parts = (crop_image(photo, box * (photo.shape[1::-1] * 2)) for box in boxes)
    return [cv2.dnn.blobFromImage(part, 1 / 255, (224, 224), swapRB=True) for part in parts]


def build_pytorch_baseline() -> Baseline:

    yolo, resnet = YOLO("yolo11n.yaml"), resnet50().eval()

    def run(boxes: Boxes) -> None:
        for path, photo_boxes in boxes.items():
            # Ultralytics would leave a core idle.
            torch.set_num_threads(multiprocessing.cpu_count())
            [result] = yolo.predict(path, imgsz=640, verbose=False)
            if crops := make_crop_blobs(result.orig_img, photo_boxes):
                with torch.inference_mode():
                    resnet(torch.from_numpy(np.concatenate(crops)))

    return run


def build_openvino_baseline() -> Baseline:
    """Return a tuned baseline: threaded, at the precision that OpenVINO finds fastest."""

    yolo = YOLO("yolo26n.yaml").model.eval().fuse(verbose=False)
    yolo.model[-1].export, yolo.model[-1].format = True, "openvino"
    compiled = []
    for module, side in ((yolo, 640), (resnet18().eval(), 224)):
        with (
            tempfile.NamedTemporaryFile(suffix=".onnx") as file,
            warnings.catch_warnings(action="ignore"),
        ):
            torch.onnx.export(module, (torch.zeros(1, 3, side, side),), file.name, dynamo=False)
            compiled.append(
                ov.Core().compile_model(file.name, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
            )
    thread_state = threading.local()

    def process_photo(item: tuple[Path, list[np.ndarray]]) -> None:
        if not hasattr(thread_state, "yolo"):
            thread_state.yolo, thread_state.resnet = (
                model.create_infer_request() for model in compiled
            )
        photo = cv2.imread(str(item[0]))
        thread_state.yolo.infer(
            cv2.dnn.blobFromImage(letterbox_image(photo, 640, 640)[0], 1 / 255, swapRB=True)
        )
        for crop in make_crop_blobs(photo, item[1]):
            thread_state.resnet.infer(crop)

    return lambda boxes: list(map_in_threads(process_photo, boxes.items()))


def compare_speeds(originals: list[Path], scratch_directory: Path, photo_count: int) -> None:
    for long_side in (384, 1000, 1500):
        directory = scratch_directory / str(long_side)
        write_photos(originals, directory, photo_count, long_side)
        seconds, boxes = time_trendloom(directory)
        crops = sum(map(len, boxes.values())) / photo_count
        print(f"{long_side} px, {photo_count} photos, {crops:.1f} garments each")
        print(f"  {'Trendloom':<32}{1000 * seconds / photo_count:7.1f} ms")
        baselines = {
            "YOLO11n + ResNet-50, PyTorch": build_pytorch_baseline,
            "YOLO26n + ResNet-18, OpenVINO": build_openvino_baseline,
        }
        for name, build in baselines.items():
            baseline = build()
            baseline(dict(list(boxes.items())[:_WARM_UP_COUNT]))
            start = time.perf_counter()
            baseline(boxes)
            baseline_seconds = time.perf_counter() - start
            milliseconds = 1000 * baseline_seconds / photo_count
            print(
                f"  {name:<32}{milliseconds:7.1f} ms  {baseline_seconds / seconds:5.1f} x",
                flush=True,
            )


def measure_peak_memory(directory: Path) -> tuple[float, float]:
    seconds, _ = time_trendloom(directory)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure_memory(originals: list[Path], scratch_directory: Path) -> None:
    for photo_count in (2_000, 20_000):
        write_photos(originals, scratch_directory / str(photo_count), photo_count, 384)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            seconds, peak = executor.submit(
                measure_peak_memory, scratch_directory / str(photo_count)
            ).result()
        milliseconds = 1000 * seconds / photo_count
        print(
            f"{photo_count:,} photos: {milliseconds:.1f} ms each, peak {peak:,.0f} MB", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    disable_telemetry()
    files = [file for directory in arguments.directories for file in list_photo_files(directory)]
    shuffled = [files[index] for index in np.random.default_rng(0).permutation(len(files))]
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.memory:
            measure_memory(shuffled, Path(temporary))
        else:
            compare_speeds(shuffled, Path(temporary), arguments.photos)

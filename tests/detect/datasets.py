"""A small labelled dataset of drawn garments."""

from tests.support.fixtures import draw_garment, save_photo


def write_yolo_dataset(directory, class_name, design_name):
    (directory / "data.yaml").write_text(f"names: [{class_name}]")
    for split, seeds in (("train", range(4)), ("val", range(4, 7))):
        (directory / "labels" / split).mkdir(parents=True)
        for seed in seeds:
            photo = save_photo(directory / "images" / split, design_name, seed)
            x1, y1, x2, y2 = draw_garment(design_name, seed).garments[0].box
            line = f"0 {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}"
            (directory / "labels" / split / f"{photo.stem}.txt").write_text(line)
    return directory

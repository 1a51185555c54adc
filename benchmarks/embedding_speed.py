"""The skip-gram kernel beside gensim's, on the English side of mixed-en-de with the same settings.

    python benchmarks/embedding_speed.py DATA_FOLDER

Each time covers reading the text, counting its words and training. Compiling and imports are left out.
Neither trainer's vectors are centred. On two cores, a seed takes gensim about 40 seconds with 5 negatives, and three
minutes with 30.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import embedding_sets as sets
import gensim
from markdown_tables import print_header, print_row

from syntalign.corpus.reading import read_text
from syntalign.data.vectors import Vectors
from syntalign.embedding.contexts import TrainingText
from syntalign.embedding.models import MODELS
from syntalign.embedding.settings import PRESETS, VectorSettings
from syntalign.embedding.trained import VectorModel
from syntalign.embedding.training import VectorTraining
from syntalign.evaluation.similarity import correlate_ratings
from syntalign.formats.ratings import read_ratings
from syntalign.text.lines import read_lines


def with_syntalign(path: Path, settings: VectorSettings, threads: int, seed: int) -> Vectors:
    training = VectorTraining(MODELS["sgns"], [TrainingText(read_text(path), settings)], None, settings)
    return training.run(VectorModel("sgns", [], []), seed=seed, threads=threads).words[0][0]


def with_gensim(path: Path, settings: VectorSettings, threads: int, seed: int) -> Vectors:
    model = gensim.models.Word2Vec(
        corpus_file=str(path),
        sg=1,
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives,
        min_count=settings.min_count,
        sample=settings.subsampling,
        alpha=settings.rate,
        min_alpha=settings.rate / 10_000,
        epochs=settings.epochs,
        workers=threads,
        seed=seed,
    )
    return Vectors(model.wv.index_to_key, model.wv.vectors)


TRAINERS = {"gensim": with_gensim, "syntalign": with_syntalign}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--negatives", type=int, nargs="+", default=[5, 30])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="each figure is the mean over these")
    options = parser.parse_args()
    paper = VectorSettings(**PRESETS["paper"])
    lines = [line.lower() for line in read_lines(options.data / sets.CORPUS / "train.en.xz")]
    words = paper.epochs * sum(len(line.split()) for line in lines)
    ratings = [read_ratings(options.data / "similarity" / sets.RATINGS[name]) for name in ("SimLex", "SCWS", "RW")]

    print(f"gensim {gensim.__version__}, {options.threads} threads, {words:,} words in all epochs")
    titles = "Seeds", "Seconds", "CPU seconds", "Times gensim", "SimLex", "SCWS", "RW"
    print_header("Negatives", "Trainer", *titles, labels=2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "english.txt")
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        with_syntalign(path, replace(paper, epochs=1, negatives=1), options.threads, 0)
        for negatives in options.negatives:
            seconds = {}
            for name, trainer in TRAINERS.items():
                runs = []
                for seed in options.seeds:
                    wall, cpu = time.perf_counter(), time.process_time()
                    vectors = trainer(path, replace(paper, negatives=negatives), options.threads, seed)
                    times = [time.perf_counter() - wall, time.process_time() - cpu]
                    runs.append(times + [100 * correlate_ratings(r, vectors, vectors).spearman for r in ratings])
                seconds[name], cpu, *means = map(fmean, zip(*runs, strict=True))
                print_row(negatives, name, len(runs), seconds[name], cpu, seconds["gensim"] / seconds[name], *means)


if __name__ == "__main__":
    main()

"""groundnli evaluate"""

from typing import Annotated, Literal

from typer import Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import Judging, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output
from groundnli.cli.terminal import say
from groundnli.core.generators import Decoding
from groundnli.core.labels import Label
from groundnli.loading import DEFAULT_JUDGE, JudgeSpec, build_generator, load_system


@with_groups
def evaluate(
    context: Context,
    data: options.Data,
    predictions: options.Predictions = None,
    against: Annotated[
        str | None,
        Option(metavar="default|RUN|FILE", help="Also tell whether the judge beats this one."),
    ] = None,
    tags: options.Tags = None,
    generator_name: options.GeneratorName = None,
    decoding: options.DecodingMethod = "beam",
    beam_width: options.BeamWidth = 5,
    sentences: Annotated[
        bool, Option("--sentences", help="--predictions holds sentences, if that is not plain.")
    ] = False,
    label: Annotated[
        Label | None, Option(help="Score sentences on the pairs with this label.")
    ] = None,
    references: Annotated[
        Literal["photo", "premise"], Option(help="Whose hypotheses are a sentence's references.")
    ] = "photo",
    backbone: options.Backbone = None,
    subset: options.Subset = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    resume: options.ResumePasses = False,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
    *,
    rows: Rows,
    judging: Judging,
) -> None:
    """Score a judge, a generator or another system's predictions on labelled rows.

    Examples:
      groundnli evaluate --data test.tsv --images photos --use image
      groundnli evaluate --data test.tsv --vision-model ./mine --against default
      groundnli evaluate --data test.tsv --predictions mine.tsv --tags auto --report mine.html
    """
    from groundnli.evaluation import evaluating
    from groundnli.evaluation.auditing import Audit
    from groundnli.evaluation.generated.evaluating import evaluate_generation
    from groundnli.evaluation.predictions import holds_sentences
    from groundnli.evaluation.reports.evaluation import evaluation_report, evaluation_tables
    from groundnli.evaluation.reports.generation import generation_report, generation_tables
    from groundnli.evaluation.versus import in_words

    if generator_name and predictions:
        raise UsageError("--generator and --predictions do not go together.")
    claim_outputs(context, report)
    output = Output(as_json, markdown, report, force)
    dataset = rows.dataset(data, subset)
    spec = judging.spec()
    name = str(predictions or generator_name or spec.title)
    if generator_name or (predictions and (sentences or holds_sentences(predictions))):
        if against:
            raise UsageError("--against is for judges.")
        if resume:
            raise UsageError("--resume is for judges. Resume `generate`, and score its output.")
        writer = predictions or build_generator(
            generator_name,
            spec,
            Decoding(decoding, beam_width, seed),
            rate=generator_name == DEFAULT_JUDGE,
        )
        foils = Audit(dataset, backbone=backbone, device=spec.device, seed=seed)
        written = evaluate_generation(
            writer,
            dataset,
            spec.for_snli().load(),
            label=label,
            references_by=references,
            audit=foils,
        )
        skipped = written.skipped
        output.show(written.figures, generation_tables(written.figures))
        output.save(
            lambda: generation_report(name, written.figures, written.examples, written.texts)
        )
    else:
        system = options.system(spec, predictions)
        plain = JudgeSpec(use=spec.use, device=spec.device, whole=spec.whole, trust=spec.trust)
        rival = load_system(against, plain) if against else None
        with options.passes(resume) as passes:
            result = evaluating.evaluate(system, dataset, seed, tags or (), passes, rival)
        if against:
            title = JudgeSpec(against).title
            result.figures["summary"] = in_words(result.figures["against"], name, title)
        elif spec.vision_model or spec.text_model:
            say("To learn whether this model beats the default one, add --against default.")
        skipped = result.skipped
        output.show(result.figures, evaluation_tables(result.figures))
        output.save(lambda: evaluation_report(name, result.figures, result.errors))
    skipped.report()
    if skipped.counts["failed"]:
        raise Exit(1)

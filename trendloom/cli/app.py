"""The command tree, grouped as `--help` shows it."""

from collections.abc import Callable, Mapping
from importlib import metadata

from cyclopts import App, Group

from trendloom.cli.commands import (
    cluster,
    forecast,
    inspection,
    maintenance,
    match,
    outfit_models,
    outfits,
    plan,
    prices,
    rates,
    ratings_model,
    report,
    rivals,
    run,
    score,
    search,
    sizes,
    sonify,
    sql,
    top,
    trackers,
    trends,
    twins,
    vision_models,
)
from trendloom.cli.parameters import DEFAULT_PARAMETER

type _Command = Callable[..., int | None]


def _create_subcommands(help_text: str, **commands: _Command) -> App:
    parent = App(help=help_text)
    for position, (name, command) in enumerate(commands.items()):
        parent.command(command, name=name, sort_key=position)
    return parent


_COMMAND_GROUPS: Mapping[str, Mapping[str, _Command | App]] = {
    "Collect data": {
        "demo": run.run_demo,
        "run": run.run_sources,
        "import": _create_subcommands(
            "Import your own sales, ratings, outfits, shipments or exchange rates.",
            sales=plan.import_sales_file,
            ratings=ratings_model.import_ratings_file,
            outfits=outfit_models.import_outfits_file,
            shipments=sonify.import_shipments_file,
            rates=rates.import_rates_file,
        ),
        "analyse": run.analyse_workspace,
        "schedule": run.serve_schedule,
        "deliveries": report.show_deliveries,
    },
    "Explore the market": {
        "dashboard": run.start_dashboard,
        "report": report.write_report,
        "top": top.show_top_products,
        "search": search.show_search_results,
        "trends": trends.show_trends,
        "prices": prices.show_prices,
        "discounts": prices.show_discounts,
        "sizes": sizes.show_sizes,
        "gaps": prices.show_gaps,
        "rates": rates.show_rates,
        "match": match.show_rival_matches,
        "rivals": rivals.show_rivals,
        "launches": rivals.show_launches,
        "track": _create_subcommands(
            "Follow trends that you name by words or photos.",
            add=trackers.add_tracker,
            list=trackers.list_trackers,
            show=trackers.show_tracker,
            review=trackers.review_tracker,
            answer=trackers.answer_tracker,
            undo=trackers.undo_tracker_change,
            remove=trackers.remove_tracker,
        ),
        "cluster": cluster.show_clusters,
        "sql": sql.run_sql,
        "forecast": forecast.forecast_series,
        "sonify": sonify.sonify_sequences,
    },
    "Design a range": {
        "plan": plan.write_plan,
        "plans": _create_subcommands(
            "List or remove named range plans, or undo a change.",
            list=plan.show_plans,
            remove=plan.remove_named_plan,
            undo=plan.undo_last_change,
        ),
        "score": score.score_designs,
        "recommend": _create_subcommands(
            "Suggest similar users, items, complements and outfits.",
            twins=twins.recommend_twins,
            items=twins.recommend_items,
            complements=outfits.recommend_complements,
            outfit=outfits.recommend_outfit,
        ),
    },
    "Train and inspect models": {
        "train": _create_subcommands(
            "Fit a model, which this workspace then uses.",
            detector=vision_models.fit_detector,
            encoder=vision_models.fit_encoder,
            twins=ratings_model.fit_twins,
            complements=outfit_models.fit_complements,
            outfits=outfit_models.fit_outfits,
        ),
        "evaluate": _create_subcommands(
            "Score a model on held-out data.",
            detector=vision_models.report_detector_accuracy,
            ratings=ratings_model.report_rating_errors,
            outfits=outfit_models.report_outfit_accuracy,
            qap=sonify.solve_qap_files,
        ),
        "detect": inspection.detect_photos,
        "extract": inspection.extract_pages,
    },
    "Maintain the workspace": {
        "doctor": maintenance.run_doctor,
        "backup": maintenance.back_up_workspace,
        "restore": maintenance.restore_workspace,
        "rename": maintenance.rename_or_merge_source,
        "remove": maintenance.remove_named_source,
        "reclaim": maintenance.reclaim_disk_space,
        "install-browser": maintenance.install_browser,
        "install-models": maintenance.install_models,
    },
}


def create_app() -> App:
    """Return the application with every command. `main` adds the option `--workspace`."""
    app = App(
        name="trendloom",
        help="Read fashion shops and magazines, rank their products and track their styles.",
        version=lambda: metadata.version("trendloom"),
        help_format="plaintext",
        default_parameter=DEFAULT_PARAMETER,
        parse_mode="strict",
        print_error=False,
        exit_on_error=False,
    )
    for title, commands in _COMMAND_GROUPS.items():
        group = Group.create_ordered(title)
        for position, (name, command) in enumerate(commands.items()):
            if isinstance(command, App):
                command.group, command.sort_key = group, position
                app.command(command, name=name)
            else:
                app.command(command, name=name, group=group, sort_key=position)
    app.register_install_completion_command()
    return app

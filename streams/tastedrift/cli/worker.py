import click
@click.command("worker")
def command(): pass

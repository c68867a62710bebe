import click
@click.command("tail")
def command(): pass

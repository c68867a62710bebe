import click
@click.command("redrive")
def command(): pass

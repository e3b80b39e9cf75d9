# Where nothing is bought, these note what the ledger holds. See workflow/ledger_state.py.

for stage_name, ledger_state in wire.ledger_states.items():

    rule:
        name:
            f"note_{stage_name}_ledger"
        output:
            ledger_state.next,
        log:
            wire.log(f"note_{stage_name}_ledger"),
        localrule: True
        conda:
            wire.conda("analysis")
        params:
            fingerprint=lambda wildcards, state=ledger_state: state.fingerprint,
        shell:
            "echo {params.fingerprint} > {output:q} 2> {log:q}"

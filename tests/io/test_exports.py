"""Tables as laboratory software writes them give the matrix, at once or after one question."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from qdca_core.errors import InputError
from qdca_core.io import read
from tests.io.saved import answered, counts, kept, lines, spectra, suggestions, table


def expression_files(seed=0, genes=60, samples=8):
    """By name: the text, the matrix, and whether it may be asked about."""
    rng, X = np.random.default_rng(seed + 100), counts(seed, genes, samples)
    ids = [f"ENSG{i * 7919 % 100_000:011}.{i % 9}" for i in range(genes)]
    symbols = ["".join(rng.choice(list("ABCDGKLMPRST"), 4)) + str(i % 7) for i in range(genes)]
    names = [f"{'ctrl' if 2 * j < samples else 'treated'}_{j}" for j in range(samples)]
    organs = ["liver", "brain", "lung", "heart", "skin", "gut", "bone", "fat", "eye", "blood"]
    gene, data = {"gene": ids}, dict(zip(names, X.T, strict=True))
    unnumbered = dict(zip([*organs, *(f"{o}s" for o in organs)], X.T, strict=False))
    tpm = (X / X.sum(axis=0) * 1e6).round(2)
    scaled = dict(zip(names, tpm.T, strict=True))
    length, start = rng.integers(400, 9000, genes), rng.integers(10**5, 10**8, genes)
    entrez, chromosome = rng.permutation(genes) * 1013 + 7, rng.choice([*"1234X"], genes)
    p = rng.random(genes).round(4)
    deseq = {
        "baseMean": X.mean(axis=1).round(2),
        "log2FoldChange": rng.normal(0, 1.5, genes).round(3),
        "lfcSE": rng.uniform(0.1, 0.9, genes).round(3),
        "stat": rng.normal(0, 3, genes).round(3),
        "pvalue": p,
        "padj": ["NA" if i % 7 == 3 else min(1, 2 * p[i]) for i in range(genes)],
    }
    exons = [1 + i * 5 % 12 for i in range(genes)]

    def listed(cell):
        return [";".join(str(cell(i, k)) for k in range(exons[i])) for i in range(genes)]

    features = {
        "Geneid": ids,
        "Chr": listed(lambda i, k: "chr1"),
        "Start": listed(lambda i, k: start[i] + 900 * k),
        "End": listed(lambda i, k: start[i] + 900 * k + 150),
        "Strand": listed(lambda i, k: "+-"[i % 2]),
        "Length": length,
    }
    plain, large = table(gene, data), 40 * X.max() + rng.integers(0, 20 * X.max(), (4, samples))
    head, _, body = plain.partition("\n")
    star = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
    long = pd.DataFrame(X, pd.Index(ids, name="gene"), names).melt(
        var_name="sample", value_name="count", ignore_index=False
    )
    geo = lines(
        ["!Series_title", '"A 5" dish"'],
        [],
        ["!Sample_taxid_ch1", *['"9606"'] * samples],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *(f'"GSM{900 + j}"' for j in range(samples))],
        *([7892501 + 3 * i, *row] for i, row in enumerate(tpm)),
        ["!series_matrix_table_end"],
    )
    return {
        "featureCounts": (
            '# Program:featureCounts v2.0.1; Command:"featureCounts" "-T" "4" "-a" "g.gtf"\n'
            + table(features, {f"bam/{name}.bam": data[name] for name in names}),
            X,
            False,
        ),
        "GEO series matrix": (geo, tpm, False),
        "STAR": (f"{head}\n" + lines(*zip(star, *large.T, strict=True)) + body, X, False),
        "salmon, merged": (table({"gene_id": ids, "gene_name": symbols}, scaled), tpm, False),
        "cBioPortal": (
            table({"Hugo_Symbol": symbols, "Entrez_Gene_Id": entrez}, scaled),
            tpm,
            False,
        ),
        "write.csv with row numbers": (
            table({'""': [f'"{i + 1}"' for i in range(genes)]}, gene, data, sep=","),
            X,
            False,
        ),
        "write.table": (table({"": [f'"{i}"' for i in ids]}, data, sep=" ")[1:], X, False),
        "write.csv2": (table({'""': symbols}, scaled, sep=";").replace(".", ","), tpm, False),
        "QIIME": (
            "# Constructed from biom file\n"
            + table(
                {"#OTU ID": entrez}, data, {"taxonomy": ["k__Bacteria; p__Firmicutes"] * genes}
            ),
            X,
            False,
        ),
        "a description that is all NA": (table(gene, {"about": ["NA"] * genes}, data), X, False),
        "a sum in German": (plain + lines(["Gesamt", *X.sum(axis=0)]), X, False),
        "totals first": (table(gene, {"Total": X.sum(axis=1)}, data), X, False),
        "pandas with two rows of headings": (
            lines(["arm", *"ab" * (samples // 2)], ["sample", *names], ["gene", *[""] * samples])
            + body,
            X,
            False,
        ),
        "melted": (long.to_csv(), X, False),
        "melted by R": (long.reset_index().to_csv(), X, False),
        "melted, with conditions": (
            long.assign(arm=long["sample"].str[:4])[["sample", "arm", "count"]].to_csv(),
            X,
            False,
        ),
        "length last": (table(gene, data, {"Laenge": length}), X, True),
        "length first": (table(gene, {"bp": length}, data), X, True),
        "length after organs": (table({"gene": symbols}, unnumbered, {"size": length}), X, True),
        "length among TPM": (table(gene, scaled, {"exonic": length}), tpm, True),
        "GC content": (table(gene, data, {"gc": rng.normal(0.45, 0.05, genes).round(3)}), X, True),
        "coordinates last": (table(gene, data, {"from": start, "to": start + length}), X, True),
        "biomaRt": (
            table(gene, data, {"symbol": symbols, "chromosome": chromosome, "tss": start}),
            X,
            True,
        ),
        "DESeq2 after": (table(gene, data, deseq), X, True),
        "DESeq2 before": (table(gene, deseq, scaled), tpm, True),
        "DESeq2 after organs": (table(gene, unnumbered, deseq), X, True),
        "edgeR after organs": (
            table(
                gene, dict(zip(unnumbered, tpm.T, strict=True)), {"logFC": deseq["stat"], "FDR": p}
            ),
            tpm,
            True,
        ),
        "length under R's own headings": (
            table(gene, {f"V{j + 1}": cells for j, cells in enumerate([*X.T, 9 * length])}),
            X,
            True,
        ),
        "Illumina": (
            table(gene, *({n: data[n], f"{n} Pval": rng.random(genes).round(3)} for n in names)),
            X,
            True,
        ),
        "MetaboAnalyst": (f"{head}\n" + lines(["Label", *"01" * (samples // 2)]) + body, X, True),
        "a second table": (
            f"{plain}\nTPM\n" + table(gene, dict(zip(unnumbered, tpm.T, strict=True))),
            X,
            True,
        ),
        "melted, with two values": (long.assign(tpm=long["count"] / 7).to_csv(), X, True),
        "both ends": (table(gene, {"length": length}, data, {"pvalue": p}), X, True),
        "counters of another tool": (
            plain + lines(*zip(["Unassigned_Multi", "Unmapped"], *large[:2].T, strict=True)),
            X,
            True,
        ),
        "purity on top": (
            f"{head}\n" + lines(["purity", *rng.uniform(0.3, 0.9, samples).round(2)]) + body,
            X,
            True,
        ),
        "sex on top": (f"{head}\n" + lines(["sex", *"MF" * (samples // 2)]) + body, X, True),
        "batch on top": (f"{head}\n" + lines(["batch", *"12" * (samples // 2)]) + body, X, True),
    }


def spectra_files(seed=0, count=12, bands=40):
    """As `expression_files`; a matrix with the bands down is the transpose of the spectra."""
    rng, S = np.random.default_rng(seed + 100), spectra(seed, count, bands)
    cts = (S * 3000).round() + 300
    nm = 400 + 5 * np.arange(bands)
    shift = np.polyval([-300, 1900, 120], np.linspace(0, 1, bands)).round(2)
    x, y = np.arange(count) % 4 * 2.5 - 5, np.arange(count) // 4 * 2.5
    names = [f"Sample {i + 1}" for i in range(count)]
    down = dict(zip(names, S, strict=True))
    values = [(i, j) for i in range(count) for j in range(bands)]
    cary = lines(
        [cell for name in names for cell in (name, "")] + [""],
        ["Wavelength (nm)", "Abs"] * count + [""],
        *(
            [c for s in S for c in (round(nm[j] + rng.normal(0, 0.01), 4), s[j])] + [""]
            for j in range(bands)
        ),
        *(
            row
            for name in names
            for row in ([], [name, ""], ["Scan rate (nm/min)  600", ""], ["Cycles", 1])
        ),
        sep=",",
    )
    return {
        "Cary": (cary, S.T, False),
        "pairs with no header": (
            lines(*([c for s in S for c in (nm[j], s[j])] for j in range(bands))),
            S.T,
            False,
        ),
        "WiRE map": (
            "#X\t\t#Y\t\t#Wave\t\t#Intensity\n"
            + lines(*((x[i], y[i], shift[-1 - j], cts[i, -1 - j]) for i, j in values)),
            cts,
            False,
        ),
        "WiRE map with no header": (
            lines(*((x[i], y[i], shift[j], cts[i, j]) for i, j in values)),
            cts,
            False,
        ),
        "WiRE series": (
            "#Time\t\t#Wave\t\t#Intensity\n"
            + lines(*((i / 2, shift[j], S[i, j]) for i, j in values)),
            S,
            False,
        ),
        "a map on an axis that wanders": (
            lines(*((x[i], y[i], nm[j] + i / 1000, cts[i, j]) for i, j in values)),
            cts,
            False,
        ),
        "a map with its axis first": (
            lines(*((nm[j], x[i], y[i], cts[i, j]) for i, j in values)),
            cts,
            False,
        ),
        "tidy": (
            lines(
                ["wavelength", "id", "R"], *((nm[j], names[i], S[i, j]) for i, j in values), sep=","
            ),
            S,
            False,
        ),
        "LabSpec map": (
            "#Acq. time (s)=\t2\n#Accumulations=\t3\n#Laser=\t532nm\n"
            + lines(["", "", *shift], *zip(x, y, *cts.T, strict=True)),
            cts,
            False,
        ),
        "LabSpec line": (
            lines(["", *shift], *zip(np.arange(count) / 2, *cts.T, strict=True)),
            cts,
            False,
        ),
        "WITec": (
            lines(
                ["X-Axis", *names],
                ["rel. 1/cm", *["CCD cts"] * count],
                *zip(shift, *cts, strict=True),
            ),
            cts.T,
            False,
        ),
        "OceanView series": (
            "Data from run.txt Node\n\nIntegration Time (sec): 1.0E-1\nScans to average: 1\n"
            ">>>>>Begin Spectral Data<<<<<\n"
            + lines(
                ["", "", *nm], *([f"10:00:{i:02}.5", 16 * 10**11 + i, *S[i]] for i in range(count))
            ),
            S,
            False,
        ),
        "Orange": (
            lines(
                [*nm, "map_x", "map_y", "name"],
                ["continuous"] * (bands + 2) + ["string"],
                [""] * bands + ["meta"] * 3,
                *zip(*S.T, x, y, names, strict=True),
            ),
            S,
            False,
        ),
        "Origin": (
            lines(["Energy", *names], ["eV", *["a.u."] * count], *zip(nm / 200, *S, strict=True)),
            S.T,
            False,
        ),
        "settings for each sample": (
            lines(["Exposure", *[100] * count], ["Gain", *range(count)]) + table({"nm": nm}, down),
            S.T,
            False,
        ),
        "German": (table({"Wellenlänge": nm}, down, sep=";").replace(".", ","), S.T, False),
        "hyperSpec": (
            table({"x": x, "y": y}, {f"spc.{band}": S[:, j] for j, band in enumerate(nm)}, sep=","),
            S,
            True,
        ),
        "prefixed bands and a reference value": (
            table(
                {"id": names, "protein": rng.uniform(8, 15, count).round(1)},
                {f"wl_{band}": S[:, j] for j, band in enumerate(nm)},
            ),
            S,
            True,
        ),
        "savetxt": (lines(*zip(nm, *S, strict=True), sep=" "), S.T, False),
        "an axis like the counts": (lines(*zip(shift, *cts, strict=True)), cts.T, True),
        "an axis like the counts, on top": (lines(shift, *cts), cts, True),
        "microns": (
            lines(
                ["Mineral", 0.48, 0.56, 0.66, 0.83, 1.65, 2.2], *zip(names, *S.T[:6], strict=True)
            ),
            S[:, :6],
            True,
        ),
        "coordinates with no header": (lines(*zip(x * 10, y * 10, *S.T, strict=True)), S, True),
        "a setting under the names": (
            table({"nm": ["Exposure", *nm]}, {name: [100, *down[name]] for name in names}),
            S.T,
            True,
        ),
    }


FILES = expression_files() | spectra_files()


@pytest.mark.parametrize("arrow", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_the_matrix_comes_back(tmp_path, monkeypatch, name, arrow):
    if arrow:
        monkeypatch.setattr("qdca_core.io.delimited._WORTH_IMPORTING_ARROW", 0)
    text, matrix, may_ask = FILES[name]
    (path := tmp_path / "t.txt").write_text(text, encoding="utf-8")
    found, questions = answered(path)
    assert len(questions) <= may_ask
    assert_allclose(kept(found), matrix)


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name][2]])
def test_the_other_answer_keeps_what_was_in_doubt(tmp_path, name):
    text, matrix, _ = FILES[name]
    (path := tmp_path / "t.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as question:
        read(path)
    if "is not a number" not in str(question.value) and name != "biomaRt":
        _, keep = suggestions(str(question.value))
        assert kept(read(path, missing="zero", **keep)).size > matrix.size

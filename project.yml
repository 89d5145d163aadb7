title: "Japanese NER from few labels"
description: "Trains, scores and packages a `crf_ner` pipeline. Run `spacy project assets` first, or set `data` to your own labelled files. docs/project.md has the rest."

vars:
  # Any file, folder or ZIP file that `spacy-aug convert` reads.
  data: "assets/downloads/wac.tar.gz"
  lang: "ja"
  preset: "accurate"
  name: "ner"
  version: "0.1.0"
  gpu_id: 0
  # Further options for `spacy-aug train`, and for `spacy train` in all-gpu.
  train_options: "--seed 0"
  gpu_options: "--system.seed 0"
  # For `spacy-aug analogies`. A local server: "--provider openai --model M --base-url URL".
  llm_options: "--provider gemini"
  jnli_options: "--seeds 1"
  # The published tables.
  wac_analogies: "corpus/wac/analogies.jsonl"
  wac_test: "python -m spacy_aug compare corpus/wac/train.spacy --dev corpus/wac/test.spacy --output metrics/wac"
  wac_dev: "python -m spacy_aug compare corpus/wac/train.spacy --dev corpus/wac/dev.spacy --output metrics/wac-dev"
  # Under glibc's defaults, stock's heap fragments by about 25 MB an update until the memory is full.
  stock: "env GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0 python -m scripts.stock_baseline --seeds 1"
  paper: "--preset fast --epochs 5 --methods cutmix"
  paper_grid: "--sizes 373 --ratios 0,0.2,0.5,3"
  all_layers: "--set components.crf_ner.model.tok2vec.keep_layers=1.0 --set components.crf_ner.model.tok2vec.freeze_layers=0.0"
  plain: "--set components.crf_ner.model.tok2vec.train_embeddings=true --set components.crf_ner.model.tok2vec.mixed_precision=false --set components.crf_ner.model.tok2vec.quantize=false"

directories: ["assets/downloads", "corpus", "training", "metrics", "packages"]

assets:
  - dest: "assets/downloads/wac.tar.gz"
    url: "https://codeload.github.com/ku-nlp/WikipediaAnnotatedCorpus/tar.gz/7d87af5ebb4ddb5aca5b6b99f00d66cfa239c570"
    description: "Wikipedia Annotated Corpus, Kyoto University, CC BY-SA 4.0"
  - dest: "assets/downloads/en_ewt-ud-dev.iob2"
    checksum: "290a1429124a66283f436694e3aa5a3a"
    url: "https://github.com/UniversalNER/UNER_English-EWT/raw/8ed072de2fd24022cc62458997fe96a8fe191ea4/en_ewt-ud-dev.iob2"
    description: "English web text, Universal NER, CC BY-SA 4.0"
    extra: true
  - dest: "assets/downloads/en_ewt-ud-test.iob2"
    checksum: "e7911e98ecfa4f9a5fc2256b11900006"
    url: "https://github.com/UniversalNER/UNER_English-EWT/raw/8ed072de2fd24022cc62458997fe96a8fe191ea4/en_ewt-ud-test.iob2"
    description: "Its test set"
    extra: true
  - dest: "assets/downloads/stockmark.json"
    checksum: "e9357102cfce3b3ecdb65800a81480a7"
    url: "https://github.com/stockmarkteam/ner-wikipedia-dataset/raw/5e525c2132c0e87cce890b8b92639a0cf357c1f3/ner.json"
    description: "Japanese Wikipedia sentences, Stockmark Inc., CC BY-SA 3.0"
    extra: true
  - dest: "assets/downloads/valid-v1.3.json"
    checksum: "e9aea2ad1123bdd383bb5ceabaea0acc"
    url: "https://github.com/yahoojapan/JGLUE/raw/6f071c09316baae89c3d083a90985b4b1cb9968c/datasets/jnli-v1.3/valid-v1.3.json"
    description: "JNLI from JGLUE, Yahoo Japan and Waseda University, CC BY-SA 4.0"
    extra: true
  - dest: "assets/downloads/test-v1.3.json"
    checksum: "e8083b5cb2553c5a1c97c3fc7fdb57c0"
    url: "https://github.com/yahoojapan/JGLUE/raw/6f071c09316baae89c3d083a90985b4b1cb9968c/datasets/jnli-v1.3/test-v1.3.json"
    description: "Its test set"
    extra: true

workflows:
  all: [convert, train, evaluate, package]
  all-gpu: [convert, train-gpu, evaluate, package]
  all-analogies: [convert, analogies, train-analogies, evaluate, package]
  jnli: [jnli-prepare, jnli-generate, jnli-table]
  results: [benchmark-corpora, accuracy, stock, plot, ablation, paper, large-corpus, fast-paths, with-analogies]
  bench: [benchmark-corpora, timings]

commands:
  - name: convert
    help: "Convert the data, and split it into train, dev and test"
    script:
      - "python -m scripts.prepare '${vars.data}' corpus --lang ${vars.lang}"
    deps: ["${vars.data}"]
    outputs: ["corpus/train.spacy", "corpus/dev.spacy", "corpus/test.spacy"]

  - name: train
    help: "Train with CutMIX on the CPU"
    script:
      - "python -m spacy_aug train corpus/train.spacy --dev corpus/dev.spacy --output training --lang ${vars.lang} --preset ${vars.preset} --force ${vars.train_options}"
    deps: ["corpus/train.spacy", "corpus/dev.spacy", "configs/${vars.preset}.cfg"]
    outputs: ["training/model-best"]

  - name: train-gpu
    help: "Train the gpu preset through spaCy's own command"
    script:
      - "python -m spacy train configs/gpu.cfg --output training --gpu-id ${vars.gpu_id} --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy ${vars.gpu_options}"
    deps: ["corpus/train.spacy", "corpus/dev.spacy", "configs/gpu.cfg"]
    outputs: ["training/model-best"]

  - name: evaluate
    help: "Score the pipeline on the test data"
    script:
      - "python -m spacy_aug evaluate training/model-best corpus/test.spacy --train corpus/train.spacy --output metrics/scores.json --report metrics/report.html --force"
    deps: ["training/model-best", "corpus/test.spacy"]
    outputs: ["metrics/scores.json", "metrics/report.html"]

  - name: package
    help: "Make an installable wheel of the pipeline"
    script:
      - "python -m spacy package training/model-best packages --name ${vars.name} --version ${vars.version} --build wheel --force"
    deps: ["training/model-best"]
    outputs_no_cache: ["packages/${vars.lang}_${vars.name}-${vars.version}/dist"]

  - name: analogies
    help: "Ask an LLM for three analogies of each training document. This can cost money"
    script:
      - "python -m spacy_aug analogies corpus/train.spacy corpus/analogies.jsonl --dev corpus/dev.spacy --lang ${vars.lang} -n 3 --force ${vars.llm_options}"
    deps: ["corpus/train.spacy", "corpus/dev.spacy"]
    outputs: ["corpus/analogies.jsonl"]

  - name: train-analogies
    help: "Train with the analogies and CutMIX"
    script:
      - "python -m spacy_aug train corpus/train.spacy --dev corpus/dev.spacy --analogies corpus/analogies.jsonl --output training --lang ${vars.lang} --preset ${vars.preset} --force ${vars.train_options}"
    deps: ["corpus/train.spacy", "corpus/dev.spacy", "corpus/analogies.jsonl", "configs/${vars.preset}.cfg"]
    outputs: ["training/model-best"]

  - name: jnli-prepare
    help: "Draw 1,000 training pairs from JNLI's valid set, and keep the rest as dev"
    script:
      - "python scripts/jnli.py prepare assets/downloads/valid-v1.3.json assets/downloads/test-v1.3.json corpus/jnli"
    deps: ["assets/downloads/valid-v1.3.json", "assets/downloads/test-v1.3.json"]
    outputs: ["corpus/jnli/train.jsonl", "corpus/jnli/dev.jsonl", "corpus/jnli/test.jsonl"]

  - name: jnli-generate
    help: "Ask an LLM for six analogies and six paraphrases of each pair. This can cost money"
    script:
      - "python -m spacy_aug analogies corpus/jnli/train.jsonl corpus/jnli/analogies.jsonl -n 6 --pair-separator '||' --dev corpus/jnli/dev.jsonl --force ${vars.llm_options}"
      - "python -m spacy_aug analogies corpus/jnli/train.jsonl corpus/jnli/paraphrases.jsonl -n 6 --mode paraphrase --pair-separator '||' --dev corpus/jnli/dev.jsonl --force ${vars.llm_options}"
    deps: ["corpus/jnli/train.jsonl", "corpus/jnli/dev.jsonl"]
    outputs: ["corpus/jnli/analogies.jsonl", "corpus/jnli/paraphrases.jsonl"]

  - name: jnli-table
    help: "The analogy paper's table: no augmentation, paraphrases and analogies, for n = 1 to 6"
    script:
      - "python scripts/jnli.py table corpus/jnli metrics/jnli --analogies corpus/jnli/analogies.jsonl --paraphrases corpus/jnli/paraphrases.jsonl ${vars.jnli_options}"
    deps: ["corpus/jnli/analogies.jsonl", "corpus/jnli/paraphrases.jsonl", "scripts/jnli.cfg"]
    outputs: ["metrics/jnli/table.md"]

  - name: benchmark-corpora
    help: "Convert the public corpora that the published tables use"
    script:
      - "python -m scripts.prepare assets/downloads/wac.tar.gz corpus/wac"
      - "python -m scripts.prepare assets/downloads/stockmark.json corpus/stockmark"
      - "python -m scripts.prepare assets/downloads/en_ewt-ud-dev.iob2 corpus/ewt --lang en --test assets/downloads/en_ewt-ud-test.iob2"
    deps: ["assets/downloads/wac.tar.gz", "assets/downloads/stockmark.json", "assets/downloads/en_ewt-ud-dev.iob2", "assets/downloads/en_ewt-ud-test.iob2"]
    outputs: ["corpus/wac/train.spacy", "corpus/stockmark/train.spacy", "corpus/ewt/train.spacy"]

  - name: accuracy
    help: "The default settings on the three corpora"
    script:
      - "${vars.wac_test} --name fast --preset fast --sizes 100,373,1000 --methods default"
      - "${vars.wac_test} --name accurate --preset accurate --sizes 100,1491 --methods default --seeds 1"
      - "python -m spacy_aug compare corpus/stockmark/train.spacy --dev corpus/stockmark/test.spacy --output metrics/stockmark --preset fast --sizes 500 --methods default"
      - "python -m spacy_aug compare corpus/ewt/train.spacy --dev corpus/ewt/test.spacy --output metrics/ewt --lang en --preset fast --sizes 100 --methods default"
      - "python -m spacy_aug compare corpus/stockmark/train.spacy --dev corpus/stockmark/test.spacy --output metrics/stockmark --name accurate --preset accurate --sizes 500 --methods default --seeds 1"
      - "python -m spacy_aug compare corpus/ewt/train.spacy --dev corpus/ewt/test.spacy --output metrics/ewt --name accurate --lang en --preset accurate --sizes 100 --methods default --seeds 1"

  - name: stock
    help: "Stock transformer + ner on the same data"
    script:
      - "${vars.stock} corpus/wac metrics/stock.csv --steps 1500"
      - "${vars.stock} corpus/wac metrics/stock.csv --size 1000 --steps 3000"
      - "${vars.stock} corpus/stockmark metrics/stock.csv --size 500 --steps 2500"
      - "${vars.stock} corpus/ewt metrics/stock.csv --lang en --rates 5e-5,1e-4 --steps 600"

  - name: plot
    help: "The README's plot, from the results of `accuracy` and `stock`"
    script:
      - "python -m scripts.learning_curves metrics docs/learning-curves.svg"

  - name: with-analogies
    help: "100 documents of WAC with analogies that you supply, at the default length and at equal updates"
    script:
      - "${vars.wac_test} --name fast-analogies --preset fast --sizes 100 --methods analogy+default --analogies ${vars.wac_analogies} --steps 450"
      - "${vars.wac_test} --name accurate-analogies --preset accurate --sizes 100 --methods analogy+default --analogies ${vars.wac_analogies} --steps 450 --seeds 1"
      - "${vars.wac_test} --name ablation-analogies --preset fast --sizes 100 --methods analogy+default --analogies ${vars.wac_analogies}"

  - name: ablation
    help: "What each part adds to `fast` on 100 documents of WAC, at equal updates"
    script:
      - "${vars.wac_test} --name ablation --preset fast --sizes 100 --methods default,none,entity_swap"
      - "${vars.wac_test} --name no-features --preset fast --sizes 100 --methods default --set components.crf_ner.model.features=false"
      - "${vars.wac_test} --name no-miss-cost --preset fast --sizes 100 --methods default --set components.crf_ner.miss_cost=0.0"

  - name: paper
    help: "The CutMIX paper's Table 1 on WAC, and a control with the updates of ratio 3"
    script:
      - "${vars.wac_test} ${vars.paper} ${vars.paper_grid} --name paper"
      - "${vars.wac_test} --name paper-1491 ${vars.paper} --sizes 1491 --ratios 0,0.5,3 --seeds 1"
      - "${vars.wac_test} --name paper-control --preset fast --sizes 373 --methods none --steps 1186"

  - name: large-corpus
    help: "Whether CutMIX or the cut and frozen layers hurt with 1,491 documents, on WAC's dev set"
    script:
      - "${vars.wac_dev} --name large --preset fast --sizes 1491 --methods default,none --seeds 1"
      - "${vars.wac_dev} --preset fast --sizes 1491 --methods default --seeds 1 ${vars.all_layers} --name large-all-layers"

  - name: fast-paths
    help: "Each preset beside plain float32 with every layer trained, on WAC's dev set"
    script:
      - "${vars.wac_dev} --name fast --preset fast --sizes 100 --methods default"
      - "${vars.wac_dev} --preset fast --sizes 100 --methods default ${vars.all_layers} ${vars.plain} --name fast-plain"
      - "${vars.wac_dev} --name accurate --preset accurate --sizes 100 --methods default --seeds 1"
      - "${vars.wac_dev} --preset accurate --sizes 100 --methods default --seeds 1 ${vars.all_layers} ${vars.plain} --name accurate-plain"

  - name: timings
    help: "Time everything beside its peer, on this CPU and capped at AVX2. Use a quiet machine"
    script:
      - "python -m benchmarks.speed corpus/wac/dev.spacy corpus/ewt/train.spacy"
      - "python -m benchmarks.speed corpus/wac/dev.spacy corpus/ewt/train.spacy --avx2"
      - "python -m benchmarks.crf"
      - "python -m benchmarks.scaling corpus/wac/dev.spacy"
      - "python -m benchmarks.augmenters corpus/wac/train.spacy --limit 800"
      - "python -m benchmarks.analogies"

# find_domains() on five million cells x 135 genes.

section <- large_section("135 genes", sized(5e6, 12000))
input_gb <- as.numeric(utils::object.size(section)) / 1e9
used <- fit_cost(find_domains, section)
save_result(data.frame(cells = ncol(section$counts), input_gb, as.list(used)), "five-million")

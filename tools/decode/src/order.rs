//! Orders blocks so that running the earliest lanes first makes lanes reconverge.

use crate::ir;
use gridrt_llvm::Value;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;
use std::collections::HashMap;

/// The edges among `blocks`, whose order gives the nodes theirs.
fn graph<'m>(blocks: &[Value<'m>]) -> DiGraph<Value<'m>, ()> {
    let mut graph = DiGraph::new();
    let nodes: HashMap<_, _> = blocks
        .iter()
        .map(|&block| (block, graph.add_node(block)))
        .collect();
    for block in blocks {
        for target in ir::successors(*block)
            .iter()
            .filter_map(|target| nodes.get(target))
        {
            graph.add_edge(nodes[block], *target, ());
        }
    }
    graph
}

/// A function's reachable blocks. Each comes after those that lead to it, back edges aside, and
/// each loop is in one piece.
pub fn blocks(function: Value<'_>) -> Vec<Value<'_>> {
    let graph = graph(&ir::blocks(function));
    let mut search = DfsPostOrder::new(&graph, 0.into());
    let mut blocks: Vec<_> = std::iter::from_fn(|| search.next(&graph))
        .map(|node| graph[node])
        .collect();
    blocks.reverse();
    nest_loops(&blocks)
}

/// Reorders blocks that are in reverse post-order, where a loop's header is its first block.
fn nest_loops<'m>(blocks: &[Value<'m>]) -> Vec<Value<'m>> {
    let graph = graph(blocks);
    let mut ordered = Vec::new();
    for mut component in kosaraju_scc(&graph).into_iter().rev() {
        component.sort_unstable();
        let members: Vec<_> = component.into_iter().map(|node| graph[node]).collect();
        ordered.push(members[0]);
        ordered.extend(nest_loops(&members[1..]));
    }
    ordered
}

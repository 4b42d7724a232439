# What owlready2 shows in Python and leaves out of its triples. This runs on our copy of a world.
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>

# It keeps only the most specific classes of an individual, and the requirements may name any.
INSERT { ?individual a ?general }
WHERE {
  ?class (rdfs:subClassOf | owl:equivalentClass | ^owl:equivalentClass)+ ?general .
  FILTER(isIRI(?general))
  ?individual a ?class .
} ;

# It keeps one direction of a pair of inverse properties.
INSERT { ?object ?inverse ?subject }
WHERE {
  ?property rdfs:subPropertyOf*/(owl:inverseOf | ^owl:inverseOf) ?inverse .
  ?subject ?property ?object .
} ;

# It keeps only the most specific property between two individuals, even where a reasoner has found more.
INSERT { ?subject ?general ?object }
WHERE {
  ?property (rdfs:subPropertyOf | owl:equivalentProperty | ^owl:equivalentProperty)+ ?general .
  ?subject ?property ?object .
}

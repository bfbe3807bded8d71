"""The common nouns that name no landmark in any of their three most usual senses.

`test/language/make_intangibles.py` writes this file from WordNet 3.0, whose licence follows.
"""

# This software and database is being provided to you, the LICENSEE, by Princeton University under
# the following license. By obtaining, using and/or copying this software and database, you agree
# that you have read, understood, and will comply with these terms and conditions.: Permission to
# use, copy, modify and distribute this software and database and its documentation for any purpose
# and without fee or royalty is hereby granted, provided that you agree to comply with the following
# copyright notice and statements, including the disclaimer, and that the same appear on ALL copies
# of the software, database and documentation, including modifications that you make for internal
# use or for distribution. WordNet 3.0 Copyright 2006 by Princeton University. All rights reserved.
# THIS SOFTWARE AND DATABASE IS PROVIDED "AS IS" AND PRINCETON UNIVERSITY MAKES NO REPRESENTATIONS
# OR WARRANTIES, EXPRESS OR IMPLIED. BY WAY OF EXAMPLE, BUT NOT LIMITATION, PRINCETON UNIVERSITY
# MAKES NO REPRESENTATIONS OR WARRANTIES OF MERCHANT- ABILITY OR FITNESS FOR ANY PARTICULAR PURPOSE
# OR THAT THE USE OF THE LICENSED SOFTWARE, DATABASE OR DOCUMENTATION WILL NOT INFRINGE ANY THIRD
# PARTY PATENTS, COPYRIGHTS, TRADEMARKS OR OTHER RIGHTS. The name of Princeton University or
# Princeton may not be used in advertising or publicity pertaining to distribution of the software
# and/or database. Title to copyright in this software, database and any associated documentation
# shall at all times remain with Princeton University and LICENSEE agrees to preserve same.

from vln_tta_ros.language.words import word_set

INTANGIBLES = word_set(
    """
    abandon abandonment abdomen ability ablation abortion abscess absence absorption abstract
    abstraction absurdity abundance academy acceleration accent acceptance accident accompaniment
    accomplishment accordance account accounting accreditation accretion accumulation accuracy
    accusation acetone acetonemia ache achievement acquiescence acquisition acreage acres act acting
    action activism activity actuality adequacy adherence adhesive adjective adjournment adjustment
    administration admiration admission admonition adolescence adoption advance advantage adventure
    adverb advertisement advertising advice aeration affair affairs affection affiliation affluence
    afternoon age agency agenda agglomeration agglutination agglutinin aggression aggressiveness
    agony agreement agriculture aid ailment aim airs airspeed alabaster albumin alcohol alertness
    alibi alienation alignment alkali allegation allegory allocation allotment allowance allusion
    alteration altercation alternative altitude aluminum alveolus amazement ambiguity ambition
    ambush amendment amount amp amplitude amusement analogy analysis anarchy anastomosis anatomical
    anatomy ancestry anecdote anger angst anguish animal anionic ankle annihilation anniversary
    announcement answer antagonism anthropology antibody anticipation antigen antipathy antiserum
    anxiety aorta apology appeal appearance appendix appetite applause applicability application
    appreciation apprehension appropriation approval approximation april aptitude arc ardor argon
    argument aristocracy arithmetic armpit army arrangement arrest arteriole arteriolosclerosis
    arthritis article arts aspect aspiration assent assertion assessment asset assignment assist
    assistance association assumption assurance asterisk astonishment asynchrony atom atrophy attack
    attainment attempt attendance attention attitude attraction attribute audacity audience audit
    aug august authenticity authorities authorization autofluorescence autumn avail availability
    average avoidance award awareness awe backbend backbone background bad badge badness balance
    ballad ballet ballot band bang banging bankruptcy banquet banter bargain barrage basis bathing
    battalion battle beebread beer beginning behalf behavior being belch belching belief belly
    benefit bequest bereavement betrayal beverage bevy bible bibliography biceps bid bill bioassay
    biography biology biomedicine biopsy birefringence birth birthday biscuit bite bitterness
    blackness blackout blame blast blaze blend blindness bloat blob bloodshed bloodstream blooming
    blot blow blowing blues blunder blur bluster boating body bombing bond bone bonfire booking boom
    boost boredom bounce bouncing bout boyhood brain brand brandy bravado bread breadth breakdown
    breakfast breakthrough breakup breast breath breathing breed breeze brevity bricklaying brief
    brigade brightness brilliance broadcast broadcasting broadening bronchiole bronchus brood
    brooding brotherhood brushing brutality budget build buildup bulge bulk bulletin bunch
    bureaucracy burglary burial burn burst bushel business buying buzz cadenza cadre calamity
    calcium calculation calendar caliber calibration call calm calmness calving campaign campfire
    camping cancellation capability capacity capitalism captivity capture care career carelessness
    caress carpentry cartoon case castroism catalog catalogue catastrophe catcall category catharsis
    catholicism cause caution cavalry celebration cellulose cement cent centimeter centrifugation
    century ceremony certainty certificate certification chagrin challenge championship chance
    change chapter characteristic characterization charge charity charter chatter check checkbook
    checklist cheek cheer cheering chemical chemistry childhood chill chin chloride chlorine choice
    cholesterol chord chore choreography chorus christianity christmas chromatography chrome
    chromium chunk circle circulation circumstance circumstances circus citation civilization claim
    clamor clangor clap clapping clarity clash class classification clatter clause cleaning
    clearness clergy cliche climate climax close closing cluck clue clump cluster clutch code
    codification coefficient coexistence cohesion coin coincidence cold coldness collaboration
    collapse collection collision collusion colon color combat combination combustion comeback
    comedy comfort comforts coming command commandment comment commentary commerce commercial
    commission commitment committee commotion communication communion communism community commuting
    company comparison compassion compensation competence competition complaint complement
    completeness completion complex complexity complication complicity compliment composition
    compost composure comprehension compromise compulsion compulsivity computation concentrate
    concentration concept conception conceptuality concern concert concerto concession conclusion
    concrete concurrence concussion condemnation condensation condescension condition conditioning
    conduct conduction conductivity conference confession confidence configuration confinement
    confirmation conflict conformity confusion congestion congratulation congregation congress
    conjugate conjunction connotation conquest conscience consciousness consensus consent
    consequence conservation conservatism consideration consistency consolation consonant conspiracy
    constant consternation constitution construction consultation consumption contact contamination
    contemplation contempt content contention contest context continuance continuation continuity
    continuum contortion contour contraception contract contradiction contrary contrast contribution
    control controversy convection convention conversation conversion conviction cooking coolant
    coolness cooperation cooperative coordinate coordination corporation corps corpse correction
    correctness correlation correspondence cortex cost council counseling countenance counterpoint
    counting coup couple coupon courage courtesy coverage cowardice coyness cps cracking crash
    creativity credit credo creed crew crime criminality crisis crispness criterion criticism
    crossroads crouch crowd crudity cruelty crusade cry cube cubism cult cultivation culture cunning
    currency current curriculum curse curve custom cycle cyst cytoplasm damage damnation damned
    dance dancing danger danish daring dash data datum dawn day daylight dead deadline deadlock deaf
    deal death debate debility debris debt debut decade decay deceleration december decency decision
    declaration decline decomposition decrease decree decrement dedication deduction deed defeat
    defect defense defiance deficiency definition deformation degree dejection delay deliberation
    delicacy delight delirium delivery deltoid demand demeanor democracy demonstration
    demythologization denial denomination density denunciation departure dependence depletion
    depravity depreciation depredation dereliction derision descent description desertion design
    designation desire despair desperation despotism dessert destruction detachment detail details
    detection detergency determinant determination development deviation devotion dew dexamethasone
    diagnosis dialect dialectic dialogue dialysis diam diameter diamond diarrhea diarrhoea dictate
    dictatorship dictionary dictum diet diethylstilbestrol difference differentiation difficulty
    diffusion dignity dilemma dilution dimension dimethylglyoxime din dinner dinnertime diplomacy
    dirge dirt disability disabled disadvantage disagreement disappearance disappointment
    disapproval disaster disbelief discharge discipline discomfort discontent discontinuity
    discourse discovery discrepancy discretion discrimination discussion disdain disease
    disenfranchisement disgrace disintegration dislike dislocation disloyalty dismay disobedience
    disorder dispatch displacement displeasure disposal disposition dispute disregard disrepair
    dissatisfaction dissection dissent dissociation distaste distillation distinction distortion
    distraction distress distribution disturbance diversion diversity divestiture dividend division
    divorce doctrine documentary dodge dogma dollar dominance domination donation doom dot doubt
    dough downfall downpour dowry dozen dozens drafting drainage drama draught dream drift drink
    drinking drizzle drop droplet drought due duel dung duration dusk dust duty eagerness ear
    earnings earthquake easter eating eccentricity eclipse economics economy edema edition editorial
    education eeg effect effectiveness efficacy efficiency effluent effort egalitarianism eggs ego
    egotism ejection elaboration elasticity elation election electricity electronics electroshock
    elegance elevation elimination elite ellipsoid eluate elution emanation embarrassment embrace
    emergence emission emotion emotionalism emphasis emphysema employment enactment encounter
    encouragement encroachment endeavor ending endurance energy enforcement engagement enjoyment
    enlargement enough ensemble enterprise entertainment enthalpy enthusiasm entirety entity entropy
    entry envy enzyme epic epidemic epiphany epiphysis episode epithet epoch equality equation
    equilibrium equivalent era errand error escalation escape escheat essay essence establishment
    estate esteem estimate eternity ethic ethos evacuation evaluation evangelism evaporation evening
    event evidence evil evolution exacerbation exaggeration examination example exasperation
    excellence exception excess exchange excitability excitement exclamation exclusiveness excuse
    execution exemption exercise exertion exhaustion exhibition exhortation expansion expansiveness
    expectancy expectation expedition expenditure expense experience experiment experimentation
    expertise expiration explanation exploit exploitation exploration explosion exposition exposure
    expression expressiveness extension extent extract extrapolation exultation eye eyebrow eyelid
    eyes eyesight face facet fact faction factor faculty failure fairytale faith fall falloff
    fallout falsity fame familiarity family fanaticism fancy fantasy farce farewell farming
    fascination fascism fashion fastball fat fatigue fault favor fear feasibility feast feat feature
    feb february fee feed feedback feeding feel feeling feelings fellowship fermentation festival
    festivity fever few fiat fiber fibrin fibrosis fiction fifties fight fighting figure fill
    filling finale finance financing fingerprint fingertip finish fire firelight firing firm
    firmness first fishing fist fit fitness fix flair flame flank flare flash flatness flattery
    flatus flavor flaw flexibility flick floc flock flour flow flowering flu fluid fluorescein
    fluorescence fluoride flurry flush flux focus fog fold folk folklore folly fondness food
    foolishness footstep force forefinger forehead forgetfulness form formalism formation formula
    formulation fortitude fortune founding fracas fractionation franchise fraternity freedom frenzy
    frequency freshness friction friday friendship fright frost frustration fuel fulfillment
    fullness fumes fun function functioning fund fundamentals funds funeral furor fury fusion
    futility gaiety gain gallon gallop gambling game gamut gang gas gasp gassing gastrocnemius
    gathering gaze gee gender generalization generation genesis genus geometry germanium gesture
    gift glance gland glare gleam gleaming glee glimpse glitter globulin gloom glory glossary glow
    glycerine glycerol gnp goitre goitrogen gold golf good goodness gospel gospels governed
    government grace grade gradient graduation grandeur granite grant graph graphite grappling
    gratification gratitude gravel gravity grease greatness greeting grief grievance grin grinning
    groan groove group grouping growing growth grudge grumbling guarantee guess guidance guilt gulp
    gulping gum gunfire gunpowder gust guts gymnastics haircut half hallmark halo halogen halt
    handful handicap handling hands handstand handwriting happening happiness hardship hardtack harm
    harmony haste hatching hate hatred havoc hay haze headache headline headstand health heart
    heartbeat heat heaviness height helium hemoglobin hemorrhage hemosiderin herd heritage heroism
    hesitation heyday hiding hierarchy high hike hint hip hissing history hit hold holiday hollering
    holocaust homogenate homogeneity honeymoon honor honour hope horde hormone hostility hour hours
    household housekeeping howl huddle hue humanism humiliation humility humming humor hunch hundred
    hunger hunting hurricane hurry hurt hydride hydrocarbon hydrogen hymn hyperemia hypertrophy
    hypocrisy hypothalamus hypothesis hysteria idea identification identity ideology idiom
    idiosyncrasy idleness ignorance iliad ill illness illumination illusion illustration imagery
    imagination immediacy immortality immunity impact impatience imperialism impetus impinging
    implementation implication importance imposition imprecation impression imprisonment improvement
    impulse impurity inability incentive inception inch incidence incident incipiency incitement
    inclination income inconvenience increase indecision index indication indictment indifference
    indignation individualism induction industrialization industry inexperience infancy infantry
    infatuation infection inference inferiority infidelity infiltration inflection infliction
    influence information inheritance inhibition initiation initiative injection injury injustice
    ink inning innocence inoculation input inquiry inscription insight insinuation insistence
    insolence inspection instability installment instance instant instinct instruction insulin
    insult insurance insurrection integer integration integrity intelligence intensification
    intensity intent intention interaction interdependence interest interference interlude
    intermediate interplay interpretation interrelation interruption interval intervention interview
    intima intimidation intonation introduction introject intrusion intuition invasion inverse
    investigation investment invitation involvement iodide iodination irony irregularity
    irreproducibility irrigation irritation ism isolation issue ivory jab jam jan january jazz
    jealousy jejunum jelly jeopardy joke jolt journal journalese journalism journey jowl joy judaism
    judgment juice july jumble june jurisprudence jury justification keeping ken kerygma ketosis
    keynote kick kickoff kidney kill killing kind kinship kiss kissing knack knock knowledge knuckle
    label labor lack laity lamentation lamplight landslide language lapse last lat laugh laughter
    laurels law laying layoff layout lead leaders leadership league leap leapfrog learning lease
    leather leave lecture legation legend legislation legislature leisure length lesion lessening
    lesson lethargy lettering level lexicon lexicostatistics leyte liability liaison liberalism
    liberty license licking life lifetime lightning lignite likelihood liking limitation line
    lineage linguistics liquid liquidation liquor list liter literalness literature little living
    loaf loan lobscuse lobule localization location log logic loneliness longing look lookup loot
    lordship lore loss losses lots loveliness loyalty luck lull lunation lunch lung lust luster
    luxury lyric madness magic magnetism magnitude maintenance majority majors malady malaise
    malaria management maneuver manhood mania manifestation manner manners manpower manual
    manufacture manufacturing manure manuscript marbles march margin marginality mark marketing
    marking marksmanship marriage martini mass masses mastery materialism mathematics mating matter
    maturation maturity meal mean meaning measure measurement measuring mechanics medal meet meeting
    melancholy melee melody membership memorandum memory men menace menarche mentality mention meq
    merchandising mercy merger merit merriment mess message metal metaphor method micron microsecond
    midnight might migration mile milestone militia millennium milliampere millidegree milligram
    milliliter million mimesis mind mineral mining minority minute miracle misbehavior
    miscalculation mischief misconception misconstruction misdeed misery misfortune misgiving
    mission mist mistake mister mixing mixture mob mobility mode modernity modernization modesty
    modulation moisture molecule moment momentum monday money monitoring monologue monopoly
    monosyllable monotony monsoon month mood moonlight moral morale morality morals morning
    morphophonemics morrow morsel mortal mortality mortgage motion motivation motto move movement
    movie mph much mucosa mucus mud multiplicity murder murmur music musical musicianship musketry
    mustache mutiny mutton myofibrilla mystery mystique myth mythology name narrative nationalism
    nausea navy necrosis nectar neglect negligence negotiation neocortex nerve nerves neurosis
    neutralism neutralization neutrophil news newsletter nickel night nightfall nightmare nineteen
    nitrogen nobility nod noise nomination nonfiction noon norm nostalgia notation note nothing
    notice notion noun nov november now nuance nucleolus number numbering oath obedience object
    objection objectivity obligation obliteration obscurity observation occasion occupation
    occurrence oct october odor offense offer olympics omen omission one oneness onrush onset
    onslaught operation operetta opinion opportunity opposition optimism opus oration orb
    orchestration ordeal order ordering ore organification organism organization orgy orientation
    orifice originality orthography oscillation ossification outburst outcome outcry outlook outrage
    outreach outset oval overachievement overpayment overture ownership oxidation oxygen ozone pace
    pacing packing paean pain pains pair pallor pamphlet panic paper papers par parable parade
    paradigm paradox paragraph parallelism parameter paraphrase parenthood parimutuel parking
    parliament parody participation particular parting partnership party pass passing passion past
    paste patent pathology patience patriotism patrol patronage patter pause pay payday payment pbs
    peace peak pearl pecs pedigree penalty penance penetration penny pension people percent
    percentage perception percussion perfection performance period periodical periphery permission
    perpetuation persecution persistence persistency person personnel perspective perspiration
    perturbation petition phalanx phase phenomenon phenothiazine philosophy phoneme phonemics
    phonology phosphate phrase physics physiognomy physique picnic picturing pie pile pilgrimage
    pitching pituitary pity placement plank planning planting plasma plastic plasticity platinum
    platonism platoon play playing pleasure plenty pleura plight plowing plumpness poem poetry poise
    poison polarity polarization police policy polish politeness politics poll polybutene
    polyethylene polymerization polynomial polyphosphate popping populace popularity population pork
    portrayal positivism posse possession possibility posture potassium potency potential
    potentiality pound pounding poverty power practice praise prayer preaching precaution precedence
    precedent precision predicator prediction prednisone preference prejudice premix premonition
    preoccupation preparation preposition present presentation pressure prestige presumption
    presupposition pretence prevention prevision price pricing pride prime principle printing
    priority privacy privilege probability problem procedure proceedings proceeds process processing
    procession proclamation procreation procurement produce productivity profession profit profits
    profundity program programming progress progression progressivism prohibition project projection
    proliferation prominence promise promotion pronoun pronouncement proof propaganda propagation
    prophecy proportion proposal proposition proprietorship prose prosecution prosperity
    prostitution protease protein proteolysis protest protestantism protestation prototype proverb
    provincialism provision prowess psychology psychotherapy public publication publicity pull pulse
    punishment purchase purification purity purple purpose pursuit push pushup pyrex quackery quake
    qualification quality quantity quantum quart question questioning questionnaire quiet quietness
    quiz quotation race racket radiance radiation radicalism radiochlorine rage raid rain rally rank
    ransom rapture rate rating ratio ration rationale rationalism rationing rattling reactant
    reaction reactivity readiness reading ready reagent realism reality realization rearing reason
    reasoning reassurance rebellion rebuilding receipt receipts reception recital recklessness
    recognition recollection recommendation reconstruction recourse recovery recreation
    recrimination recruitment redefinition redeposition reduction redundancy reference refinement
    reflection reflex reform refrain refrigeration refund refusal regard regime regiment register
    registration regret regularity regulation rehabilitation rehearsal reinforcement rejection
    rejoicing relations relationship relentlessness relevance relevancy reliability reliance relief
    religion relish reliving remainder remark remembrance remonstrance removal renaissance rendering
    rendition renewal repeat repetition reply report repose reprisal reproach reproducibility
    republic repulsion reputation request rescue research resemblance resentment reserves residue
    resignation resistance resolution resonance resorcinol resource respect respects respite
    response responsibility responsiveness rest restatement restoration restraint restriction result
    resume retailing retaliation retention retirement retribution return reunion revelation revenge
    revenue reverberation reverie review revision revolt revolution revulsion reward rheumatism
    rhinotracheitis rhyme rhythm richness ridicule rigor ringing ripple risk rite ritual roar
    roaring robbery role roleplaying roll romance rooting roster rot rotation roughness roundup
    routine royalty rpm rule ruling rumor run running runoff rushing rustling rut sabotage sacrifice
    sacrilege sadism sadness saga sailing sake salary sale salesmanship saline saliva salt salvation
    salvo sameness sampling sanction sanctity sandwich sanitation sarcasm satire satisfaction
    saturation saturday saving savings scale scandal scar scent schedule scheme scholarship
    schooldays sciatica science scoffing score scores scorn scouring scours scrape scream screech
    scrimmage script scripture scrutiny search season sec second secrecy secret secretion sector
    security sedimentation seizure selection selfishness selling seminary senate sending sense
    sensibility sensing sensitivity sensuality sentence sentiment separation sept september serenity
    series seriousness sermon serratus serum service services session set setback settlement
    severity sewage sex shading shaking shame shape share shenanigan sherry shibboleth shift shin
    shit shock shooting shortage shoulder shout shouting show showdown showing shriek shrug shutdown
    sickness siege sigh sight sightseeing sign signal signature significance silence silver
    similarity simplicity sin sincerity sinfulness singing single sinking sinusoid sip sitting
    situation sixties size skill skirmish skull slant slaughter slavery slavic sleep slice slight
    slip slowing slowness sludge slump smallness smash smell smile smoke smoothness snarl sneer
    snoring socialism society softness solace soldiery solicitude solid solidarity solidity solution
    someone somersault song sophistication sorority sorption sorrow sound soup soviets spacing
    spaciousness span spark sparkle spatter specialization specialty species specificity specimen
    speck spectroscopy spectrum speculation speech speed spell spelling spiral spiritual spleen
    splendor split sponsorship spontaneity spraying spree springtime sprinkling squad squadron
    squatting stability stabilization stack stain staining stamp standard standing standpoint stare
    start starting starvation statement stationery statistic stature status statute stay stead steak
    step stereotype steroid stiffness stillness stimulation stimulus sting stoicism stomach stop
    storm storyline strain strategy straw streak strength stress striation stride strife strike
    striving stroke struggle strychnine stubbornness stucco study stupidity stupor style stylization
    submission submucosa subscription subsistence subspace subspecies substance subsystem subtlety
    success succession succor suffering suffix sugar suggestion sum summary summer sundown sunlight
    superiority supernaturalism superstition supervision supper supply support supremacy surfactant
    surge surplus surprise surrender surveillance survey survival susceptibility suspense suspension
    suspicion sustenance swarm sweat swelling swirl syllable symbol symbolism symmetry sympathy
    symphony symposium symptom synchrony syndicate synonym syntax synthesis systematization tableau
    tact tactic tactics taffy tale talk tally tan tangent tango tapping tariff task taste taunt tax
    teaching team tears teat technique technology teens telegram temerity temper temperature tempo
    temptation tenancy tendency tenderness tendon tense tension tenth tenure term terminology terms
    test testament testicle testimonial testimony testing text texture thanks thanksgiving thaw
    theme then theology theorem theory therapy thermometry thesis thicket thickness thieving thigh
    thing things thinking thinness thiouracil third thirst thirty thought thousand threat thrill
    throng throw thrust thumping thursday thyroglobulin thyroid thyroxine ticket tide tidings timbre
    time times timing tissue titer title today tolerance toll tomorrow ton tone tongue tonight tons
    topic topography torment torrent torso toss touch touchdown tour tournament trace trachea trade
    trademark trading tradition traditionalism traffic tragedy training trait trance transaction
    transformation transition translation transmission transmutation transpiration travel treason
    treasury treatment treaty tremor trial triamcinolone tribute trick trill trio trip triple
    triumph troop troops trouble troupe trust truth try tsh tsunami tuberculosis tuesday tuition
    tularemia tumor tumult tune tungsten tuning turmoil turn turnover twenties twilight twinge twist
    typhus typing typography tyranny tyrosine ulcer ultracentrifugation ultraviolet unawareness
    uncertainty underachievement underbrush understanding underworld uneasiness unemployment
    uniformity uniqueness unit unity universality unloading unwillingness upheaval upkeep uplifting
    uproar upset uptake urge urgency urging usage use usefulness utility utilization utopia vacancy
    vacation vacuolization validity valor valuation value values vanity vapor variability variation
    variety vaudeville vegetation velocity vengeance venture verb verge verse version verve veto
    vice victory view vigilance vindication violation violence virtue virulence visage viscosity
    vision visit vitality vitals vitamin vocabulary vocation vogue voice volley voltage vote voting
    vowel voyage vulnerability wage wages wail wait waiting wakefulness walk wallpaper war warfare
    warmth warning warrant waste wastewater watching wave wavelength wax weakness wealth weariness
    weather wedding wednesday week weekend weekly weightlessness welfare welter while whirring
    whiskey whisky whisper whistling whole width wildlife wildness will willingness win wind wine
    wings winter wisdom wish withdrawal withholding woe wonder woods word words workout worry
    worship worst wound wrangle wrath wrestling wrinkle wrist writ writing wrong yardage year
    yearning years yell yellow yes yesterday zeal zero zinc
    """
)

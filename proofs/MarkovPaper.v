(** The paper's three constructions, and the one that adds α to them. *)

From Twoheads Require Import MarkovBlocks.
Import Paper.

Lemma three_pos : 0 < 3.
Proof. lra. Qed.

Section Streams.
  Set Default Proof Using "All".
  Variables (size k : nat) (x : sequence).
  Hypotheses (Order : (1 <= k)%nat) (Over : over size x).
  Local Notation win := (win 3 k x).
  Local Notation C := (mass 3 k).
  Local Notation one := (6 * size)%nat.
  Let Mass : 1 <= C := mass_ge 3 k three_pos Order.
  Let Range := win_range 3 k size x three_pos Order Over.

  Definition asked : stream := fun n => normed size (win n).
  Definition held : stream := fun i => normed size (win (i - 1)).

  (** The oldest symbol has more than two thirds of the weight. *)
  Lemma oldest l : (k <= S l)%nat -> let a := x (l - (k - 1))%nat in
    2 / 3 <= win l a /\ forall c, c <> a -> win l c <= 1 / 3.
  Proof.
    intros Full a. assert (Big : 2 / 3 <= win l a).
    { eapply Rle_trans; [|apply (win_lag 3 k size); auto using three_pos; lia]. pose proof (mass_closed 3 k) as E.
      replace (3 ^ k) with (3 ^ S (k - 1)) in E by (f_equal; lia). cbn [pow] in E. apply div_le; lra. }
    split; [easy|]. intros c Ne.
    enough (win l c <= 1 + -1 * win l a) by lra. unfold MarkovCosine.win.
    rewrite <- (avg_affine 3 k three_pos Order l (fun i => 1 + -1 * e (x i) a)) by easy.
    apply avg_le; auto using three_pos. intros. unfold e. cases; lra.
  Qed.

  Lemma cosines n i : (k <= i <= n)%nat ->
    if is_match k x n i then dot size (asked n) (held i) = 1 else dot size (asked n) (held i) <= 1 - cosine_gap k.
  Proof.
    intros I. destruct (oldest n) as [A _], (oldest (i - 1)) as [B _]; try lia. unfold asked, held. destruct is_match eqn:E.
    - rewrite (win_match 3 k size x three_pos Order Over n i E).
      destruct (normed_long size (win n) _ (Over (n - (k - 1))%nat)) as [nu H]; [lra|apply H].
    - replace (cosine_gap k) with ((1 / C) ^ 2 / 2) by (unfold cosine_gap; fold C; field; lra).
      eapply cosine_apart with (a := x (n - (k - 1))%nat) (b := x (i - 1 - (k - 1))%nat);
        auto using win_law, three_pos; try lra.
      + split; [apply Rdiv_lt_0_compat|apply Rle_trans with (1 / 1); [apply div_le|]]; lra.
      + apply win_apart; auto using three_pos; [lra|]. apply rising_digits. lra.
  Qed.

  Lemma gap_range : 0 < cosine_gap k <= 1 / 2.
  Proof. unfold cosine_gap. fold C. assert (1 <= C ^ 2) by (clear - Mass; nra). split; [apply Rdiv_lt_0_compat|apply div_le]; lra. Qed.

  Lemma cosines_lead : leads size k (cosine_gap k) x asked held.
  Proof.
    intros n Full. exists 1. intros i I. cbv zeta. destruct (Nat.leb_spec k i); cbn [indicator].
    - pose proof (cosines n i ltac:(lia)). destruct is_match; lra.
    - destruct is_match eqn:E; [apply is_match_spec in E; lia|].
      pose proof (cosine_le size (win n) (win (i - 1))). pose proof gap_range. unfold asked, held. lra.
  Qed.

  Definition carries (h : stream) := forall i, h i one = 1 /\ forall c, (c < size)%nat -> h i c = e (x i) c.
  Local Notation embedded := (fun i => with_constant one (x i)).

  Lemma embedded_carries : carries embedded.
  Proof. intros i. pose proof (Over i). split; intros; entry; ring. Qed.

  Lemma history_writes d h n : (one < d)%nat -> carries h ->
    attend d (history size k) h n = put size size (win (n - 1)) ⊕ indicator (k <=? n) ⊙ e (one + 1).
  Proof.
    intros D H. unfold history. rewrite copy_head with (x := x); auto using three_pos; [|lia].
    do 2 f_equal; [extensionality c; apply Rmult_1_l|]. field. split; [apply pow_nonzero|]; lra.
  Qed.

  Lemma context_writes d h n : (one < d)%nat -> carries h -> attend d (context size k) h n = put (2 * size) size (win n).
  Proof.
    intros D H. unfold context. rewrite copy_head with (x := x); auto using three_pos; [|lia].
    extensionality c. rewrite Nat.sub_0_r. unfold add, scale, put. destruct (_ && _); lra.
  Qed.

  (** A step that normalises a window: its ReLU changes nothing. *)
  Lemma normalise_step l d source target h : (source + size <= d)%nat -> (target + size <= d)%nat ->
    (forall c, (c < size)%nat -> h (source + c)%nat = win l c) ->
    run_step d h (normalise size source target) = h ⊕ put target size (normed size (win l)).
  Proof.
    intros S T H. apply write_step; [easy|]. intros c ?. rewrite read_e, H, Rplus_0_r by lia. apply Rmax_right, Range.
  Qed.

  Local Notation Ready d front :=
    (ready d size (4 * size) one (5 * size) k (fun c => e (3 * size + c)) x asked held (fold_left (run_layer d) front embedded)).
  Ltac unroll := cbn [fold_left]; unfold run_layer, run_heads; cbn [heads steps fold_left].
  Ltac entries := repeat split; intros; entry; unfold asked, held; try ring.

  Lemma two_heads_ready : Ready (6 * size + 3)%nat (two_heads size k).
  Proof.
    intros i. pose proof (Over i). unfold two_heads. unroll.
    rewrite history_writes, context_writes by (apply embedded_carries || lia).
    rewrite (normalise_step i _ (2 * size)), (normalise_step (i - 1)); try lia; entries.
  Qed.

  Lemma three_layers_ready : Ready (6 * size + 3)%nat (three_layers size k).
  Proof.
    unfold three_layers. cbn [fold_left]. replace (run_layer _ embedded _)
      with (fun i => embedded i ⊕ put (2 * size) size (win i) ⊕ put (3 * size) size (asked i)).
    - intros i. pose proof (Over i). unroll. rewrite history_writes, (normalise_step (i - 1)); try lia; [entries..|].
      intros j. pose proof (Over j). entries.
    - extensionality i. pose proof (Over i). unroll. rewrite context_writes by (apply embedded_carries || lia).
      rewrite (normalise_step i); try lia; entries.
  Qed.

  (** The first step isolates the oldest symbol, and the second slides the window. *)
  Lemma slid d i : (one + 1 < d)%nat -> exists E U,
    run_step d (run_step d (embedded i ⊕ attend d (history size k) embedded i) (isolate size)) (slide size k)
    = embedded i ⊕ (put size size (win (i - 1)) ⊕ indicator (k <=? i) ⊙ e (one + 1))
      ⊕ put (2 * size) size E ⊕ put (3 * size) size U
    /\ ((k <= i)%nat -> forall c, (c < size)%nat -> U c = asked i c).
  Proof.
    intros D. pose proof (Over i). set (z c := Rmax 0 (win (i - 1) c - / 2)).
    set (y c := Rmax 0 (3 * win (i - 1) c + (e (x i) c - 3 ^ k * normed size z c) / C)).
    exists (normed size z), (normed size y). split.
    - rewrite history_writes by (apply embedded_carries || lia). unfold isolate, slide.
      rewrite (write_step z d true (2 * size)), (write_step y); auto; try lia;
        intros c ?; entry; [unfold y|unfold z]; f_equal; lra.
    - intros Full c. apply normed_ext. clear c. intros c ?. destruct (oldest (i - 1)) as [Big Rest]; [lia|].
      replace (i - 1 - (k - 1))%nat with (i - k)%nat in * by lia.
      unfold y. rewrite (normed_single size z (x (i - k)%nat)); auto.
      + rewrite <- (Rmax_right 0 (win i c)) by apply Range. f_equal. symmetry.
        apply (avg_slide 3 k three_pos Order i (fun i => e (x i) c) Full).
      + eapply Rle_trans; [|apply Rmax_r]. lra.
      + intros a _ A%Rest. apply Rmax_left. lra.
  Qed.

  Lemma one_head_ready : Ready (6 * size + 3)%nat (one_head size k).
  Proof.
    intros i. pose proof (Over i). unfold one_head. unroll. destruct (slid (6 * size + 3) i) as (E & U & -> & Query); [lia|].
    rewrite (normalise_step (i - 1)); try lia; entries. rewrite Query by easy. unfold asked. ring.
  Qed.

  (** In the add-α model, a short window has neither a key nor a vote. *)
  Lemma gated_ready : let d := (7 * size + 2)%nat in let h := fold_left (run_layer d) (gated size k) embedded in
    ready d size (4 * size) one (5 * size) k (fun c => e (3 * size + c)) x asked (fun i => indicator (k <=? i) ⊙ held i) h /\
    forall i c, (c < size)%nat -> h i (one + 2 + c)%nat = indicator (k <=? i) * e (x i) c.
  Proof.
    intros d h. assert (Entries : forall i, exists E U K G,
      h i = embedded i ⊕ (put size size (win (i - 1)) ⊕ indicator (k <=? i) ⊙ e (one + 1))
            ⊕ put (2 * size) size E ⊕ put (3 * size) size U ⊕ put (4 * size) size K ⊕ put (one + 2) size G
      /\ forall c, (c < size)%nat -> ((k <= i)%nat -> U c = asked i c) /\
           K c = indicator (k <=? i) * held i c /\ G c = indicator (k <=? i) * e (x i) c).
    { intros i. pose proof (Over i). unfold h, gated, gate. unroll. subst d.
      destruct (slid (7 * size + 2) i) as (E & U & -> & Query); [lia|].
      exists E, U, (normed size (indicator (k <=? i) ⊙ win (i - 1))), (normed size ((indicator (k <=? i) / 2) ⊙ e (x i))).
      split.
      - rewrite (write_step (indicator (k <=? i) ⊙ win (i - 1)) _ true (4 * size)),
          (write_step ((indicator (k <=? i) / 2) ⊙ e (x i))); auto; try lia; intros c ?; entry;
          pose proof (Range (i - 1)%nat c); [unfold e; destruct (c =? x i)|]; destruct (k <=? i); cbn [indicator];
          unfold Rmax; destruct Rle_dec; lra.
      - intros c ?. split; [auto|]. destruct (k <=? i); cbn [indicator]; [rewrite !Rmult_1_l|unfold normed, scale; lra].
        split; [apply normed_ext; auto; intros; apply Rmult_1_l|apply normed_single; auto; intros; entry; lra]. }
    subst d. split; [intros i|intros i c Cs]; pose proof (Over i); destruct (Entries i) as (E & U & K & G & -> & Holds).
    - split; [entry; ring|]. split; [entry; ring|]. intros c Cs. destruct (Holds c Cs) as (HU & HK & _).
      repeat split; intros; entry; rewrite ?HK, ?HU by easy; ring.
    - destruct (Holds c Cs) as (_ & _ & HG). entry. rewrite HG. ring.
  Qed.
End Streams.
Unset Default Proof Using.

Lemma gap_pos k : (1 <= k)%nat -> 0 < cosine_gap k.
Proof. intros K. apply (gap_range 1 k (fun _ => O)); auto. intros i. lia. Qed.

Lemma paper_kgram size k N delta front : (2 <= size)%nat -> (1 <= k)%nat -> 0 < delta ->
  (forall x, over size x -> ready (6 * size + 3) size (4 * size) (6 * size) (5 * size) k (fun c => e (3 * size + c)) x
     (asked size k x) (held size k x) (fold_left (run_layer (6 * size + 3)) front (fun i => with_constant (6 * size) (x i)))) ->
  computes_kgram (finish size (ln (INR N / delta) / cosine_gap k) front) k N delta.
Proof.
  intros Size Order D Ready. pose proof (gap_pos k Order).
  apply (induct_kgram (asked size k) (held size k) (cosine_gap k)); auto using cosines_lead; try lia. field. lra.
Qed.

Theorem three_layers_or_two_heads_proof : three_layers_or_two_heads.
Proof.
  intros size k N delta Size Order D. repeat split; try (now repeat constructor);
    apply paper_kgram; auto using three_layers_ready, two_heads_ready.
Qed.

Theorem one_head_in_each_layer_proof : one_head_in_each_layer.
Proof.
  intros size k N delta Size Order D. repeat split; [repeat constructor|]. apply paper_kgram; auto using one_head_ready.
Qed.

(** The short windows in sight, of which there are m, share the prior's votes. *)
Theorem one_head_adds_alpha_proof : one_head_adds_alpha.
Proof.
  intros size k N alpha delta Size Order Alpha D kappa M. repeat split; [repeat constructor|].
  intros x n s Over Long Symbol. cbn in Over, Symbol.
  destruct (gated_ready size k x Order Over) as [Ready Votes]. set (h := fold_left _ _ _) in *.
  pose proof (gap_pos k Order) as G. pose proof (le_INR 2 _ Size) as Two. cbn [INR] in Two.
  set (v i := if k <=? i then indicator (x i =? s) else / INR size).
  assert (Values : forall i, 0 <= v i <= 1).
  { intros i. unfold v. destruct (k <=? i); [apply indicator_range|].
    split; [left; apply Rinv_0_lt_compat|rewrite <- Rinv_1; apply Rinv_le_contravar]; lra. }
  replace (predict M x n s) with (mix (0 + n + 1) (score (7 * size + 2) (count size k kappa alpha) h n) v).
  2: { symmetry. apply (predict_frame size (7 * size + 2) (5 * size) false); [lia|now apply Ready| |apply Values].
       intros i. change (fold_left _ _ _ i) with (h i). rewrite block_in by easy. read. rewrite !read_e, Votes by lia.
       destruct (Ready i) as (-> & -> & _). unfold v, e. rewrite (Nat.eqb_sym s). destruct (k <=? i); cbn [indicator]; ring. }
  set (m := min k (n + 1)). set (prior := ln (alpha * INR size / INR k)).
  apply (with_prior k 0 n N s x _ _ (kappa + prior - ln (alpha * INR size / INR m))) with (m := m) (size := size); auto; try lia.
  - intros i I. unfold v, count. rewrite induct_score by lia. fold prior.
    destruct (Ready n) as (-> & _), (Ready i) as (-> & -> & Holds). unfold dot at 1. rewrite sum_zero; [cases; lra|].
    intros c C. destruct (Holds c C) as (_ & _ & -> & _). unfold scale. cases. ring.
  - intros i I. unfold v. now cases.
  - replace (ln (INR N / _)) with (kappa * cosine_gap k) by (unfold kappa; field; lra).
    intros Lead i I Late. replace m with k by lia. fold prior. assert (K : 0 <= kappa) by (clear - Lead G; nra).
    unfold count. rewrite ready_score with (3 := Ready) by lia. cbn [Nat.add]. rewrite dot_comm, read_scale, dot_comm. cases.
    pose proof (cosines size k x Order Over n i ltac:(lia)) as Cos.
    destruct is_match; [rewrite Cos|apply (Rmult_le_compat_l _ _ _ K) in Cos]; lra.
Qed.
